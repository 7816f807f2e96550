// LibTorch ships no Gloo headers. The system's serve for the little of them that its own header names.
#define USE_C10D_GLOO
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/launch/socket.h"
#include "core/parallel/backends.h"

namespace calotype {

c10::intrusive_ptr<c10d::Backend> make_gloo_backend(const Membership& members) {
  using Gloo = c10d::ProcessGroupGloo;
  // The lifelines keep the deadline. Here ranks may wait for as long as a run is paused.
  const auto options = Gloo::Options::create(std::chrono::years(1));
  if (const auto interfaces = environment("GLOO_SOCKET_IFNAME");
      interfaces && !is_loopback(members.address)) {
    for (const std::string& name : split(*interfaces, ','))
      options->devices.push_back(Gloo::createDeviceForInterface(name));
  } else {
    options->devices = {Gloo::createDeviceForHostname(members.address)};
  }
  options->threads = 1;
  return c10::make_intrusive<Gloo>(members.store, members.rank, members.size, options);
}

}  // namespace calotype
