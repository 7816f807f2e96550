#include "tests/devices/stand_in_device.h"

#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

#include <cstring>

namespace calotype::test {
namespace {

const at::Device kStandIn(at::kPrivateUse1, 0);

/// Nothing is mapped at an address with this bit, so the host crashes on the device's pointers.
void* other_side(const void* address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) ^ (uintptr_t{1} << 54U));
}

class StandInMemory : public c10::DeviceAllocator {
 public:
  at::DataPtr allocate(size_t bytes) override {
    if (bytes == 0) return {nullptr, kStandIn};
    void* memory = c10::alloc_cpu(bytes);
    std::memset(memory, 0xff, bytes);  // NaN, for whoever counts on zeros
    return {other_side(memory), memory, c10::free_cpu, kStandIn};
  }
  void copy_data(void* target, const void* source, size_t bytes) const override {
    if (bytes > 0) std::memcpy(other_side(target), other_side(source), bytes);
  }

  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t /*pool*/) override {}
  void recordStream(const at::DataPtr& /*memory*/, c10::Stream /*stream*/) override {}
  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex /*index*/) override { return {}; }
  void resetAccumulatedStats(c10::DeviceIndex /*index*/) override {}
  void resetPeakStats(c10::DeviceIndex /*index*/) override {}
};

/// Work is done when its call returns, so every stream is the same and every event has passed.
class StandInStreams : public c10::impl::DeviceGuardImplInterface {
 public:
  at::DeviceType type() const override { return kStandIn.type(); }
  c10::DeviceIndex deviceCount() const noexcept override { return 1; }
  at::Device exchangeDevice(at::Device /*device*/) const override { return kStandIn; }
  at::Device getDevice() const override { return kStandIn; }
  void setDevice(at::Device /*device*/) const override {}
  void uncheckedSetDevice(at::Device /*device*/) const noexcept override {}

  c10::Stream getStream(at::Device /*device*/) const override {
    return c10::Stream(c10::Stream::DEFAULT, kStandIn);
  }
  c10::Stream getDefaultStream(at::Device device) const override { return getStream(device); }
  c10::Stream getStreamFromGlobalPool(at::Device device, bool /*is_urgent*/) const override {
    return getStream(device);
  }
  c10::Stream exchangeStream(c10::Stream stream) const override { return stream; }
  bool queryStream(const c10::Stream& /*stream*/) const override { return true; }
  void synchronizeStream(const c10::Stream& /*stream*/) const override {}

  void record(void** /*event*/, const c10::Stream& /*stream*/, c10::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {}
  void block(void* /*event*/, const c10::Stream& /*stream*/) const override {}
  bool queryEvent(void* /*event*/) const override { return true; }
  void synchronizeEvent(void* /*event*/) const override {}
};

class StandInHooks : public at::PrivateUse1HooksInterface {
 public:
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
  at::Allocator* getPinnedMemoryAllocator() const override { return c10::GetAllocator(at::kCPU); }
};

}  // namespace

at::Device stand_in_device() {
  static const at::Device device = [] {
    // Never destroyed: LibTorch's threads outlive main().
    c10::register_privateuse1_backend("standin");
    c10::SetAllocator(kStandIn.type(), new StandInMemory);
    const c10::impl::DeviceGuardImplRegistrar streams(kStandIn.type(), new StandInStreams);
    at::RegisterPrivateUse1HooksInterface(new StandInHooks);
    register_stand_in_operations();
    return kStandIn;
  }();
  return device;
}

at::Tensor host_alias(const at::Tensor& tensor) {
  if (!tensor.defined() || tensor.is_cpu()) return tensor;
  const at::TensorOptions options = at::dtype(tensor.dtype());
  if (tensor.numel() == 0) return at::empty(tensor.sizes(), options);
  TORCH_CHECK(tensor.storage().nbytes() > 0, "a tensor is used after its memory was given up");
  at::Tensor alias =
      at::from_blob(other_side(tensor.const_data_ptr()), tensor.sizes(), tensor.strides(), options);
  alias._set_conj(tensor.is_conj());
  alias._set_neg(tensor.is_neg());
  return alias;
}

}  // namespace calotype::test
