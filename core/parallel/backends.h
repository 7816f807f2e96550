#pragma once

#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/Store.hpp>

// For the sources of this folder only: c10d's headers are slow to compile.
namespace calotype {

/// Who forms a group, and where.
struct Membership {
  c10::intrusive_ptr<c10d::Store> store;
  int rank = 0;
  int size = 1;
  std::string address;  ///< of this machine, as the others reach it
  std::chrono::milliseconds timeout;
};

c10::intrusive_ptr<c10d::Backend> make_gloo_backend(const Membership& members);
/// Throws InputError in a build without NCCL.
c10::intrusive_ptr<c10d::Backend> make_nccl_backend(const Membership& members);

}  // namespace calotype
