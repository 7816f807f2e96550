#include "core/train/came.h"

#include "core/base/text.h"
#include "core/formats/weights.h"
#include "tests/support/ranks.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

constexpr int64_t kCameSteps = 6;
constexpr double kCameTolerance = 1e-5;

/// The parameters of tests/reference/came, spread over the ranks in groups of `group_size`.
class CameCase {
 public:
  CameCase(World& world, at::Device device, int64_t group_size) : world_(world), device_(device) {
    const StoredTensors start =
        tensors_under(read_weights(source_path("tests/reference/came/cases.safetensors")), "start.");
    const auto module = std::make_shared<Listed>(start);
    const Mesh& mesh = world.mesh(group_size, device);
    load_weights(*module, start, {device, at::kFloat, mesh.shard.piece()}, "The fixture");
    shards_ = std::make_shared<Shards>(module, ShardingPlan{.mesh = mesh, .trained = true});
    start_anew();
  }

  void start_anew() {
    optimizer_ = make_optimizer(*shards_, {.betas = {0.9, 0.99},
                                           .weight_decay = 0.1,
                                           .no_decay = {},
                                           .clip_norm = 30,
                                           .name = "came",
                                           .confidence_beta = 0.999});
  }

  void step(int64_t number) const {
    const TensorMap& cases = reference_tensors("came");
    for (const auto& [name, weight] : weights_of(shards_->pieces()))
      weight.mutable_grad() = piece_of(cases.at(cat("gradient.", number, ".", name))).to(device_).clone();
    optimizer_->step(1e-2, cases.at(cat("norm.", number)).item<double>(), number);
  }

  /// Through a file of whole tensors, into a new optimiser.
  void save_and_restore(const fs::path& folder) {
    const StateFile file = {"came.safetensors", shards_, optimizer_->state()};
    TensorMap wholes;
    if (world_.place().rank < shards_->mesh().shard.size()) {
      for (const auto& [name, piece] : file.pieces) wholes[name] = file.collect(name);
    }
    if (world_.is_leader()) file.write(folder, [&](const std::string& name) { return wholes.at(name); });
    start_anew();
    StateFile{file.name, shards_, optimizer_->state()}.read(folder, world_);
  }

  void expect_the_packages_weights() const {
    for (const auto& [name, weight] : weights_of(shards_->pieces()))
      EXPECT_TRUE(is_near(weight, piece_of(reference_tensors("came").at("end." + name)), kCameTolerance))
          << name;
  }

 private:
  struct Listed : Module {
    explicit Listed(const StoredTensors& tensors) {
      for (const auto& [name, tensor] : tensors) add_parameter(name, tensor.shape);
    }
  };

  Tensor piece_of(const Tensor& whole) const { return shards_->mesh().shard.piece().of(whole); }

  World& world_;
  at::Device device_;
  std::shared_ptr<Shards> shards_;
  std::unique_ptr<Optimizer> optimizer_;
};

void expect_came_to_match(World& world, at::Device device, int64_t group_size, const fs::path& folder) {
  CameCase run(world, device, group_size);
  for (int64_t number = 0; number < kCameSteps; ++number) {
    run.step(number);
    if (number == 2) run.save_and_restore(folder);
  }
  run.expect_the_packages_weights();
}

TEST(CameOptimizer, MatchesThePackageAndKeepsOnlyRowsAndColumnsOfMatrices) {
  const Workspace workspace;
  World alone;
  expect_came_to_match(alone, at::kCPU, 1, workspace.path());
  const StoredTensors state = read_weights(workspace / "came.safetensors");
  EXPECT_EQ(state.at("matrix.exp_avg_sq_row").shape, (Shape{1, 13}));
  EXPECT_EQ(state.at("sequence.exp_avg_res_col").shape, (Shape{5, 9}));
  EXPECT_FALSE(state.contains("matrix.exp_avg_sq"));
}

TEST(CameOptimizer, MatchesThePackageWhenPiecesEndWithinRowsOrAreEmpty) {
  reference_tensors("came");  // read before the threads start
  for (const auto& layout : {std::pair{2, 2}, {3, 3}, {4, 2}}) {
    const Workspace workspace;
    run_ranks(layout.first, [&](const std::shared_ptr<World>& world, at::Device device) {
      expect_came_to_match(*world, device, layout.second, workspace.path());
    });
  }
}

}  // namespace
}  // namespace calotype::test
