// The family of docs/adding-a-family.md, under the real trainer.
#include <gmock/gmock.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/media/image_writer.h"
#include "core/train/trainer.h"
#include "tests/support/small_run.h"

namespace calotype::toy {
FamilySpec spec();
const Family& family();
}  // namespace calotype::toy

namespace calotype::test {
namespace {

class ToyGuide : public testing::Test, protected SmallRun {
 protected:
  Settings settings_with(const std::vector<std::string>& overrides) const {
    const std::string text = cat("model: {family: toy, width: 32, depth: 2}\n",
                                 "data: {path: ", (fashion_mnist() / "t10k-images-idx3-ubyte.gz").string(),
                                 ", resolution: 28, batch_size: 8, max_samples: 100}\n"
                                 "optimizer: {warmup_steps: 3}\n"
                                 "train: {steps: 60, threads: 1, device: cpu, precision: fp32}\n"
                                 "preview: {every: 60, count: 2, steps: 3}\n");
    return load_config(workspace.write("toy.yaml", text), overrides, catalog);
  }

  Tensor sample_of(const ModelSource& source, int64_t label) const {
    return load_model(source, {}, families)
        ->sample({.labels = {label}, .size = {28, 28}, .options = {{"steps", 3}}}, {});
  }

  const Catalog catalog = {{toy::spec()}, [](const fs::path&) { return "toy"; }};
  const Families families = {catalog, [](const std::string&) -> const Family& { return toy::family(); }};
};

TEST_F(ToyGuide, ItsFamilyLearnsAndItsExportDrawsTheSame) {
  create_folders(run.path());
  run.write_identity();
  Reporter reporter(run);
  Job job(settings_with({"train.recompute=true"}), families, run);
  job.load();
  Trainer trainer(job, reporter, encode_image);
  trainer.begin();
  ASSERT_EQ(trainer.run().cause, "");

  const std::vector<Json> steps = events("step");
  ASSERT_EQ(steps.size(), 60U);
  const auto loss_of_ten = [&](size_t first) {
    double sum = 0;
    for (size_t at = first; at < first + 10; ++at) sum += steps[at]["metrics"]["loss"].get<double>();
    return sum;
  };
  EXPECT_LT(loss_of_ten(50), 0.6 * loss_of_ten(0));
  EXPECT_THAT(steps_of("preview"), testing::Contains(60));

  const ModelSource trained = open_model(run.path(), WhichWeights::Best, families);
  const fs::path folder = workspace / "exported";
  toy::family().export_model(trained, {.format = "folder", .staging = folder, .destination = folder});
  ASSERT_TRUE(toy::spec().recognises(folder));
  const ModelSource exported = open_model(folder, WhichWeights::Best, families);
  EXPECT_TRUE(at::equal(sample_of(exported, 1), sample_of(trained, 1)));
  EXPECT_FALSE(at::equal(sample_of(exported, 2), sample_of(trained, 1)));
}

TEST_F(ToyGuide, ItsKeysAreChecked) {
  for (const std::string wrong : {"model.width=4", "sample.guidance=2"}) {
    EXPECT_THAT([&] { settings_with({wrong}); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(split(wrong, '=')[0] + " must be")));
  }
}

TEST_F(ToyGuide, ItQuotesTheCodeAsItIs) {
  const auto without_spaces = [](std::string text) {
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
    return text;
  };
  const std::string code = without_spaces(read_file(source_path("examples/toy/spec.cpp")) +
                                          read_file(source_path("examples/toy/family.cpp")));
  const std::string guide = read_file(source_path("docs/adding-a-family.md"));
  const std::string opening = "```cpp\n";
  ASSERT_THAT(guide, testing::HasSubstr(opening));
  for (size_t at = guide.find(opening); at != std::string::npos; at = guide.find(opening, at)) {
    at += opening.size();
    const std::string quoted = guide.substr(at, guide.find("```", at) - at);
    EXPECT_NE(code.find(without_spaces(quoted)), std::string::npos) << quoted;
  }
}

}  // namespace
}  // namespace calotype::test
