#pragma once

#include <ATen/ATen.h>

// A device that computes on the CPU, but refuses what a GPU would: tensors of two devices in one operation,
// products and norms of mixed dtypes, a CPU's generator, and any reading of its memory by the host.
namespace calotype::test {

/// Registers it with LibTorch at the first call, which must come before the process's first backward pass.
at::Device stand_in_device();

/// A CPU tensor over the same memory.
at::Tensor host_alias(const at::Tensor& tensor);

/// For stand_in_device().
void register_stand_in_operations();

}  // namespace calotype::test
