// Sharding on whatever devices there are. tests/parallel has the whole trainer, as real processes.
#include "core/base/text.h"
#include "core/train/learner.h"
#include "tests/nit/fixture.h"
#include "tests/support/ranks.h"

namespace calotype::test {
namespace {

struct Layout {
  const char* name;
  int64_t ranks;
  int64_t group_size;
  bool keeps_blocks = false;
  at::ScalarType dtype = at::kFloat;
};

constexpr int64_t kExamples = 4;

/// A rank's examples, all of other sizes.
Batch batch_of(const RankPlace& place) {
  Batch batch{.first_position = place.rank * kExamples / place.size};
  for (int64_t at = batch.first_position; std::ssize(batch.examples) < kExamples / place.size; ++at) {
    const Shape shape = {nit_case("train0.latent").size(1), 2 + at, 3};
    batch.examples.push_back(
        {.label = at, .latent = at::arange(element_count(shape).value()).view(shape).add(at).sin()});
  }
  return batch;
}

struct Trained {
  std::vector<double> figures;  ///< losses and gradient norms
  uint64_t resident_bytes = 0;  ///< of the blocks' whole weights, between steps
  TensorMap weights;
};

Trained train_on(const Layout& layout) {
  nit_case("train0.latent");  // read before the threads start
  Trained trained;
  run_ranks(layout.ranks, [&](const std::shared_ptr<World>& world, at::Device device) {
    const auto model = load_reference_model("model", {device, layout.dtype, false, world});
    Module& network = *model->part(kPredictor).module;
    const Mesh& mesh = world->mesh(layout.group_size, device);
    load_weights(network, read_safetensors(nit_reference("model/model.safetensors")).tensors,
                 {device, at::kFloat, mesh.shard.piece()}, "the fixture");
    model->spread(kPredictor, {mesh, true, layout.keeps_blocks, layout.dtype, 10'000});
    Learner learner(*model, std::make_unique<nit::FlowMethod>(network_of(*model), nit::FlowOptions{}),
                    {.epsilon = 1e-6}, {});
    Trained own;
    for (int step = 1; step <= 3; ++step) {
      auto metrics = learner.train({batch_of(world->place())}, step, 1e-3, SeededDraws(1)).metrics;
      own.figures.insert(own.figures.end(), {metrics["loss"], metrics["grad_norm"]});
    }
    learner.with_averages([&] {
      own.figures.push_back(learner.measure({batch_of(world->place())}, 0, SeededDraws(1)).metrics["loss"]);
    });
    for (Module* block : network.blocks())
      own.resident_bytes += block->parameters()[0].parameter->value.storage().nbytes();
    const StateFile weights = learner.state_files().at(0);
    for (const auto& [name, piece] : weights.pieces) own.weights[name] = weights.collect(name);
    if (world->is_leader()) trained = own;
  });
  return trained;
}

class NitSharding : public testing::TestWithParam<Layout> {};

INSTANTIATE_TEST_SUITE_P(, NitSharding,
                         testing::Values(Layout{"DataParallel", 2, 1}, Layout{"Zero2", 2, 2, true},
                                         Layout{"Zero3", 2, 2}, Layout{"Hybrid", 4, 2},
                                         Layout{"Zero3InBf16", 2, 2, false, at::kBFloat16}),
                         [](const auto& layout) { return layout.param.name; });

TEST_P(NitSharding, TrainsAsOneRankDoes) {
  const Layout& layout = GetParam();
  const Trained alone = train_on({.ranks = 1, .group_size = 1, .dtype = layout.dtype});
  const Trained spread = train_on(layout);
  const double tolerance = layout.dtype == at::kFloat ? 1e-4 : 2e-2;  // bf16 has 8 bits
  for (size_t at = 0; at < alone.figures.size(); ++at)
    EXPECT_NEAR(spread.figures.at(at), alone.figures[at], tolerance * alone.figures[at]) << at;
  for (const auto& [name, weight] : alone.weights)
    EXPECT_TRUE(is_near(spread.weights.at(name), weight, tolerance)) << name;
  EXPECT_EQ(spread.resident_bytes == 0, layout.group_size > 1);
}

}  // namespace
}  // namespace calotype::test
