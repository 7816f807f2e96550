#include "tests/support/model_run.h"

#include "core/base/hash.h"
#include "tests/hub/mock_hub.h"

namespace calotype::test {
namespace {

/// Of the weights and the state.
TextMap tensor_checksums(const CheckpointFolder& checkpoint) {
  TextMap sums;
  for (const auto& entry : fs::recursive_directory_iterator(checkpoint.path())) {
    if (entry.path().extension() == ".safetensors")
      sums[entry.path().filename()] = to_hex(hash_file(entry.path()));
  }
  return sums;
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

testing::AssertionResult succeeds(const Outcome& outcome) {
  return testing::AssertionResult(outcome.status == 0) << "status " << outcome.status << ": " << outcome.err;
}

testing::AssertionResult is_refused(const Outcome& outcome, const Words& phrases) {
  const auto is_said = [&](const std::string& phrase) {
    return outcome.err.find(phrase) != std::string::npos;
  };
  return testing::AssertionResult(outcome.status == 2 && std::ranges::all_of(phrases, is_said))
         << "status " << outcome.status << ": " << outcome.err;
}

ModelRun::ModelRun() {
  forget_hub_variables();
  ::setenv("HF_HUB_OFFLINE", "1", 1);
}

Outcome ModelRun::check(const Words& settings, const Words& flags) const {
  Words arguments = {"check", config};
  for (const std::string& setting : settings) arguments.insert(arguments.end(), {"--set", setting});
  return run_calotype(arguments + flags);
}

fs::path ModelRun::draw(const std::string& source, const Words& flags) {
  const fs::path out = workspace / cat("drawn-", ++drawn_);
  EXPECT_TRUE(succeeds(run_calotype(
      Words{"sample", source, "--out", out, "--device", "cpu", "--precision", "fp32", "--threads", "1"} +
      flags)));
  return out / "000.png";
}

fs::path ModelRun::exported(const std::string& format, const std::string& name) const {
  EXPECT_TRUE(succeeds(control("export", {"--format", format, "--out", workspace / name})));
  return workspace / name;
}

StoredTensors ModelRun::tensors_at(int64_t step, const std::string& role) const {
  return read_safetensors(checkpoint_at(run, step).weights_file(role)).tensors;
}

ModelRun::Curve ModelRun::curve() const {
  Curve values;
  for (const Json& event : events("step")) {
    for (const auto& [name, value] : event["metrics"].items()) {
      if (name.starts_with("loss") || name == "grad_norm") values[cat(event["step"], " ", name)] = value;
    }
  }
  return values;
}

void ModelRun::expect_curve(const Curve& expected) const {
  const Curve actual = curve();
  ASSERT_FALSE(expected.empty());
  ASSERT_EQ(actual.size(), expected.size());
  for (const auto& [name, value] : expected) EXPECT_NEAR(actual.at(name), value, 1e-4 * value) << name;
}

void ModelRun::expect_exact_resume(const Words& settings) const {
  const CheckpointFolder last = checkpoint_at(run, 4);
  const TextMap unbroken = tensor_checksums(last);
  const Curve losses = curve();
  EXPECT_NE(weights_at(2), weights_at(4));
  fs::remove_all(last.path());
  ASSERT_TRUE(succeeds(train(settings)));
  EXPECT_EQ(events("start").back()["step"], 2);
  EXPECT_EQ(tensor_checksums(last), unbroken);
  EXPECT_EQ(curve(), losses);
}

}  // namespace calotype::test
