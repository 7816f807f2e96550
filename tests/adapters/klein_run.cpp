#include "tests/adapters/klein_run.h"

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

KleinRun::KleinRun() {
  forget_hub_variables();
  ::setenv("HF_HUB_OFFLINE", "1", 1);
  for (int index = 0; index < 3; ++index) {
    const std::string picture = cat("train_", index, ".png");
    workspace.write("pictures/" + picture, read_file(reference / "data" / picture));
    workspace.write(cat("pictures/train_", index, ".txt"), cat(index, " private things"));
  }
  configure(cat("model: {path: ", Json(model.string()), ", text_tokens: 16}\nlora: {rank: 4, alpha: 8}"));
}

void KleinRun::configure(const std::string& sections) const {
  write_file(config, sections +
                         "\ndata: {path: pictures, resolution: 64, batch_size: 2, workers: 1}\n"
                         "optimizer: {learning_rate: 3.0e-3}\n"
                         "train: {steps: 4, threads: 1, device: cpu, precision: fp32, recompute: false}\n"
                         "checkpoint: {every: 2}\n"
                         "preview: {every: 0, count: 1, trajectory_frames: 0}\n");
}

void KleinRun::configure_tiny() const {
  configure("model: {family: flux2, preset: tiny, width: 32, single_blocks: 1, pixel_patch: 8}");
}

fs::path KleinRun::copy_model(const std::string& name, bool is_distilled) const {
  for (const auto& entry : fs::recursive_directory_iterator(model)) {
    if (entry.is_regular_file())
      workspace.write(name / entry.path().lexically_relative(model), read_file(entry.path()));
  }
  Json index = read_json_file(model / "model_index.json");
  if (!is_distilled) index.erase("is_distilled");
  return workspace.write(name + "/model_index.json", to_json_text(index)).parent_path();
}

void KleinRun::alter_weights(const fs::path& copy) {
  const fs::path file = copy / "transformer/diffusion_pytorch_model.safetensors";
  std::string bytes = read_file(file);
  const size_t start = bytes.find(read_safetensors(file).tensors.at("proj_out.weight").bytes);
  std::fill_n(bytes.begin() + static_cast<int64_t>(start), 512, '\0');
  write_file(file, bytes);
}

Outcome KleinRun::check(const Words& settings, const Words& flags) const {
  Words arguments = {"check", config};
  for (const std::string& setting : settings) arguments.insert(arguments.end(), {"--set", setting});
  return run_calotype(arguments + flags);
}

fs::path KleinRun::draw(const std::string& source, const Words& flags) {
  const fs::path out = workspace / cat("drawn-", ++drawn_);
  EXPECT_TRUE(succeeds(run_calotype(
      Words{"sample", source, "--out", out, "--device", "cpu", "--precision", "fp32", "--threads", "1"} +
      flags)));
  return out / "000.png";
}

fs::path KleinRun::exported(const std::string& format, const std::string& name) const {
  EXPECT_TRUE(succeeds(control("export", {"--format", format, "--out", workspace / name})));
  return workspace / name;
}

Words KleinRun::flags_of(const std::string& picture) const {
  const Json settings = read_json_file(reference / "cases.json")[picture];
  Words flags = {"--prompt", settings["prompt"].get<std::string>()};
  for (const std::string key : {"seed", "width", "height", "steps", "guidance"})
    flags.insert(flags.end(), {"--" + key, settings[key].dump()});
  for (const Json& file : settings["references"])
    flags.insert(flags.end(), {"--image", reference / file.get<std::string>()});
  return flags;
}

StoredTensors KleinRun::tensors_at(int64_t step, const std::string& role) const {
  return read_safetensors(checkpoint_at(run, step).weights_file(role)).tensors;
}

KleinRun::Curve KleinRun::curve() const {
  Curve values;
  for (const Json& event : events("step")) {
    for (const auto& [name, value] : event["metrics"].items()) {
      if (name.starts_with("loss") || name == "grad_norm") values[cat(event["step"], " ", name)] = value;
    }
  }
  return values;
}

void KleinRun::expect_curve(const Curve& expected) const {
  const Curve actual = curve();
  ASSERT_FALSE(expected.empty());
  ASSERT_EQ(actual.size(), expected.size());
  for (const auto& [name, value] : expected) EXPECT_NEAR(actual.at(name), value, 1e-4 * value) << name;
}

void KleinRun::expect_exact_resume(const Words& settings) const {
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
