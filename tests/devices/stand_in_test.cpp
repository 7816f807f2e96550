// Planted faults, each of which passes on a CPU.
#include <ATen/CPUGeneratorImpl.h>
#include <gmock/gmock.h>

#include <csignal>

#include "tests/devices/stand_in_device.h"

namespace calotype::test {
namespace {

void expect_caught(const std::function<at::Tensor(const at::Tensor&)>& fault, const std::string& phrase) {
  const at::Tensor square = at::arange(4, at::kBFloat16).view({2, 2});
  EXPECT_NO_THROW(fault(square));
  const at::Tensor moved = square.to(stand_in_device());
  EXPECT_THAT([&] { fault(moved); }, testing::ThrowsMessage<c10::Error>(testing::HasSubstr(phrase)));
}

TEST(StandIn, RefusesMixedDevices) {
  expect_caught([](const at::Tensor& x) { return x + at::ones({2}); }, "is on the CPU");
  expect_caught([](const at::Tensor& x) { return at::cat({x, at::ones({1, 2})}); }, "is on the CPU");
  expect_caught([](const at::Tensor& x) { return at::zeros({}).add_(x.sum()); }, "is on the CPU");
  expect_caught([](const at::Tensor& x) { return x.index_select(0, at::arange(1)); }, "is on the CPU");
  expect_caught([](const at::Tensor& x) { return at::ones({9}).index({x.to(at::kLong)}); }, "is on the CPU");
  expect_caught(
      [](const at::Tensor& x) { return x.clone().normal_(0, 1, at::detail::createCPUGenerator(1)); },
      "generator");
}

TEST(StandIn, RefusesDtypesThatCudaLacks) {
  expect_caught([](const at::Tensor& x) { return at::layer_norm(x, {2}, at::ones({2}, x.device())); },
                "one floating");
  expect_caught([](const at::Tensor& x) { return x.to(at::kLong).mm(x.to(at::kLong)); }, "one floating");
  const at::Tensor square = at::ones({2, 2}, stand_in_device());
  EXPECT_THROW(square.mm(square.to(at::kBFloat16)), c10::Error);
}

TEST(StandIn, TakesNumbersAndIndicesFromTheCpu) {
  const at::Tensor values = at::arange(4.0).to(stand_in_device());
  EXPECT_EQ((values * at::full({}, 3.0)).index({at::arange(1, 3)}).sum().item<double>(), 9);
}

TEST(StandInDeathTest, ItsMemoryCannotBeReadByTheHost) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const at::Tensor values = at::ones({2}, stand_in_device());
  EXPECT_EQ(*values.cpu().const_data_ptr<float>(), 1);
  EXPECT_EXIT(std::cerr << *values.const_data_ptr<float>(), testing::KilledBySignal(SIGSEGV), "");
}

}  // namespace
}  // namespace calotype::test
