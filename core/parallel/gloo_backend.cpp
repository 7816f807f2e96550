// LibTorch ships no Gloo headers. The system's serve for the little of them that its own header names.
#define USE_C10D_GLOO
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include "core/base/paths.h"
#include "core/launch/socket.h"
#include "core/parallel/backends.h"

namespace calotype {

c10::intrusive_ptr<c10d::Backend> make_gloo_backend(const Membership& members) {
  using Gloo = c10d::ProcessGroupGloo;
  // The lifelines keep the deadline. Here ranks may wait for as long as a run is paused.
  const auto options = Gloo::Options::create(std::chrono::years(1));
  const std::optional<std::string> interface = environment("GLOO_SOCKET_IFNAME");
  options->devices = {interface && !is_loopback(members.address)
                          ? Gloo::createDeviceForInterface(*interface)
                          : Gloo::createDeviceForHostname(members.address)};
  options->threads = 1;
  return c10::make_intrusive<Gloo>(members.store, members.rank, members.size, options);
}

}  // namespace calotype
