// Every method and sampler, through the real trainer, on a device that is as strict as a GPU.
#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/families/registry.h"
#include "core/media/image_writer.h"
#include "core/run/events.h"
#include "core/train/trainer.h"
#include "tests/devices/stand_in_device.h"
#include "tests/support/tiny_recipes.h"

namespace calotype::test {

// The linker sends calls of start_compute to the second, and those of the first to start_compute.
Compute real_start_compute(Settings& settings, std::shared_ptr<World> world) asm(
    "__real__ZN8calotype13start_computeERNS_8SettingsESt10shared_ptrINS_5WorldEE");
Compute start_compute_on_stand_in(Settings& settings, std::shared_ptr<World> world) asm(
    "__wrap__ZN8calotype13start_computeERNS_8SettingsESt10shared_ptrINS_5WorldEE");

Compute start_compute_on_stand_in(Settings& settings, std::shared_ptr<World> world) {
  Compute compute = real_start_compute(settings, std::move(world));
  compute.device = stand_in_device();
  return compute;
}

namespace {

std::vector<std::string> trained_parameters(const Job& job) {
  std::vector<std::string> names;
  for (const Part& part : job.model->trained_parts()) {
    for (const NamedParameter& named : part.module->parameters())
      names.push_back(cat(part.role, " ", named.name));
  }
  return names;
}

class OnStandIn : public testing::TestWithParam<size_t> {
 protected:
  std::unique_ptr<Job> trained_to(int64_t step) const {
    std::vector<std::string> settings = recipe.settings;
    settings.insert(settings.end(), {"train.precision=bf16", cat("train.steps=", step), "validation.every=2",
                                     "preview.every=2"});
    create_folders(run.path());
    Reporter reporter(run);
    auto job =
        std::make_unique<Job>(load_config(config, settings, all_families().catalog), all_families(), run);
    job->load();
    Trainer trainer(*job, reporter, encode_image);
    trainer.begin();
    EXPECT_EQ(trainer.run().cause, "");
    return job;
  }

  std::vector<int64_t> steps_with(const std::string& type) const {
    std::vector<int64_t> steps;
    for (const Json& event : read_all_events(run.events_file())) {
      if (event["type"] == type) steps.push_back(event["step"]);
    }
    return steps;
  }

  Workspace workspace;
  const TinyRecipe& recipe = tiny_recipes()[GetParam()];
  fs::path config = recipe.write_config(workspace);
  RunFolder run{workspace / "run"};
};

INSTANTIATE_TEST_SUITE_P(, OnStandIn, testing::Range<size_t>(0, tiny_recipes().size()),
                         [](const auto& index) { return tiny_recipes()[index.param].name; });

TEST_P(OnStandIn, TrainsValidatesPreviewsResumesAndSamples) {
  using testing::ElementsAre;
  const std::vector<std::string> first_order = trained_parameters(*trained_to(2));
  ASSERT_FALSE(HasFailure());
  const std::unique_ptr<Job> job = trained_to(3);
  // Sums over them round by their order, so a resumed run would drift from an unbroken one.
  EXPECT_EQ(trained_parameters(*job), first_order);
  EXPECT_THAT(steps_with("start"), ElementsAre(0, 2));
  EXPECT_THAT(steps_with("step"), ElementsAre(1, 2, 3));
  EXPECT_THAT(steps_with("validation"), ElementsAre(0, 2, 3));
  EXPECT_THAT(steps_with("preview"), ElementsAre(0, 2, 3)) << read_file(run.log_file());

  const auto model = load_model(open_model(checkpoint_at(run, 3).path(), WhichWeights::Best, all_families()),
                                job->compute, all_families());
  const Tensor latents = model->sample(job->previews->request, {});
  // An autoencoder hands its latents to the host, for the cache.
  EXPECT_EQ(latents.device(), model->reconstructs() ? at::Device(at::kCPU) : stand_in_device());
  EXPECT_TRUE(latents.isfinite().all().item<bool>());
}

}  // namespace
}  // namespace calotype::test
