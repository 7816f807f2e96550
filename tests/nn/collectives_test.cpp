#include <torch/csrc/distributed/c10d/HashStore.hpp>

#include "core/parallel/backends.h"
#include "tests/support/ranks.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

void check_collectives(const Group& group, at::Device device) {
  const int64_t size = group.size();
  const int64_t rank = group.piece().index;
  const auto options = at::device(device).dtype(at::kFloat);
  const Tensor total = at::full({3}, rank + 1, options);
  group.sum(total)();
  EXPECT_TRUE(is_near(total, at::full({3}, size * (size + 1) / 2), 0));

  const Tensor pieces = at::empty({2 * size}, options.dtype(at::kBFloat16));
  group.gather(pieces, at::arange(2 * rank, 2 * rank + 2, pieces.options()))();
  EXPECT_TRUE(is_near(pieces, at::arange(2 * size), 0));

  const Tensor own = at::empty({2}, options);
  group.sum_pieces(own, at::arange(2 * size, options))();
  EXPECT_TRUE(is_near(own, size * at::arange(2 * rank, 2 * rank + 2), 0));
}

TEST(Collectives, SumGatherAndSplitAcrossRanks) {
  run_ranks(2, [](const std::shared_ptr<World>& world, at::Device device) {
    check_collectives(world->mesh(2, device).shard, device);
  });
}

TEST(Collectives, NcclRunsOnASingleGpu) {
  if (!at::hasCUDA()) GTEST_SKIP() << "needs a GPU";
  const auto backend =
      make_nccl_backend({c10::make_intrusive<c10d::HashStore>(), 0, 1, kLoopback, std::chrono::seconds(60)});
  check_collectives({{backend.get(), [](c10d::Backend*) {}}, std::make_shared<CollectiveWatch>()},
                    at::Device(at::kCUDA, 0));
}

TEST(Collectives, GlooTakesAListOfInterfaces) {
  const Workspace restores_environment;
  ::setenv("GLOO_SOCKET_IFNAME", "lo,lo", 1);
  const auto backend = make_gloo_backend(
      {c10::make_intrusive<c10d::HashStore>(), 0, 1, /*address=*/"", std::chrono::seconds(60)});
  check_collectives({{backend.get(), [](c10d::Backend*) {}}, std::make_shared<CollectiveWatch>()}, at::kCPU);
}

TEST(Collectives, MessagesOfAnyLengthArriveWhole) {
  run_ranks(2, [](const std::shared_ptr<World>& world, at::Device /*device*/) {
    for (const size_t length : {0, 2044, 2045, 2046, 100'000}) {
      const std::vector<Json> texts = {std::string(length, 'a'), "b"};
      EXPECT_EQ(world->exchange(texts[world->place().rank]), texts);
      EXPECT_EQ(world->leaders(texts[world->place().rank]), texts[0]);
    }
  });
}

}  // namespace
}  // namespace calotype::test
