#pragma once

#include <c10/util/ThreadLocalDebugInfo.h>

#include "core/nn/module.h"

namespace calotype::test {

/// The most bytes of tensors that are alive at once on a device, of those made while it listens.
class TensorBytesPeak : public c10::MemoryReportingInfoBase {
 public:
  explicit TensorBytesPeak(at::DeviceType device) : device_(device) {}

  /// Less the result of `work`.
  static int64_t of(at::DeviceType device, const std::function<Tensor()>& work) {
    const auto listener = std::make_shared<TensorBytesPeak>(device);
    const c10::DebugInfoGuard listening(c10::DebugInfoKind::PROFILER_STATE, listener);
    const auto result = static_cast<int64_t>(work().nbytes());
    return listener->peak_ - result;
  }

  bool memoryProfilingEnabled() const override { return true; }
  void reportMemoryUsage(void* /*block*/, int64_t change, size_t /*allocated*/, size_t /*reserved*/,
                         at::Device device) override {
    if (device.type() == device_) peak_ = std::max(peak_, live_ += change);
  }

 private:
  at::DeviceType device_;
  int64_t live_ = 0;
  int64_t peak_ = 0;
};

}  // namespace calotype::test
