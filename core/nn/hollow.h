#pragma once

#include "core/nn/module.h"

// A tensor can give up its memory and remain itself, so a graph that saved it in the forward pass finds it
// filled again in the backward pass.
namespace calotype {

inline bool is_hollow(const Tensor& tensor) {
  return tensor.storage().nbytes() == 0;
}

inline void hollow_out(const Tensor& tensor) {
  tensor.storage().set_data_ptr_noswap(at::DataPtr(nullptr, tensor.device()));
  tensor.storage().set_nbytes(0);
}

/// Gives it memory again, and returns an alias to fill it through, whose changes autograd does not count.
inline Tensor refill(const Tensor& tensor) {
  const at::Storage& storage = tensor.storage();
  storage.set_data_ptr_noswap(storage.allocator()->allocate(tensor.nbytes()));
  storage.set_nbytes(tensor.nbytes());
  return tensor.variable_data();
}

}  // namespace calotype
