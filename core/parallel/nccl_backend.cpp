#define USE_C10D_NCCL
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>

#include <cstdlib>

#include "core/launch/socket.h"
#include "core/parallel/backends.h"

namespace calotype {

c10::intrusive_ptr<c10d::Backend> make_nccl_backend(const Membership& members) {
  if (is_loopback(members.address)) ::setenv("NCCL_SOCKET_IFNAME", "lo", /*replace=*/0);
  // Hybrid sharding has collectives of two groups under way at once, which can deadlock unless every GPU
  // starts them in the same order. NCCL 2.26 and later can keep the host's.
  ::setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "1", /*replace=*/0);
  const auto options = c10d::ProcessGroupNCCL::Options::create();
  // The lifelines name a hung rank first. This only ends a job in which every GPU is stuck.
  options->timeout = members.timeout + std::chrono::seconds(30);
  return c10::make_intrusive<c10d::ProcessGroupNCCL>(members.store, members.rank, members.size, options);
}

}  // namespace calotype
