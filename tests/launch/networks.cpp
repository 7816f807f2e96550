#include "tests/launch/networks.h"

#include "core/base/programs.h"

namespace calotype::test {

std::optional<std::string> TwoNetworks::make() {
  if (!find_program("ip") || !find_program("unshare"))
    return "this needs the packages iproute2 and util-linux";
  const auto allows = [](const char* flags) {
    return Process({"unshare", flags, "true"}).wait().status == 0;
  };
  const bool is_privileged = allows("-n");
  if (!is_privileged && !allows("-rn")) return "making a network namespace needs root";
  enter_ = is_privileged ? Words{"-n"} : Words{"-n", "-U", "--preserve-credentials"};
  const auto hold = [&](int network, const Words& command) {
    const fs::path name = cat("/proc/", holders_.at(network).emplace(command).pid(), "/comm");
    eventually([&] { return read_file(name) == "sleep\n"; });
  };
  hold(0, {"unshare", is_privileged ? "-n" : "-rn", "sleep", "1200"});
  hold(1, inside(0, {"unshare", "-n", "sleep", "1200"}));
  const std::vector<std::pair<int, std::string>> steps = {
      {0, cat("ip link add near type veth peer name far netns ", holders_[1]->pid())},
      {0, cat("ip address add ", kFirstAddress, "/24 dev near")},
      {1, "ip address add 10.77.0.2/24 dev far"},
      {0, "ip link set near up"},
      {1, "ip link set far up"},
      {0, "ip link set lo up"},
      {1, "ip link set lo up"}};
  for (const auto& [network, step] : steps) {
    const Outcome outcome = Process(inside(network, split(step, ' '))).wait();
    if (outcome.status != 0) return cat(step, ": ", outcome.err);
  }
  return std::nullopt;
}

Words TwoNetworks::inside(int network, const Words& command) const {
  Words words = {"nsenter", "-t", cat(holders_.at(network)->pid())};
  words.insert(words.end(), enter_.begin(), enter_.end());
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

void TwoNetworks::unplug() const {
  EXPECT_EQ(Process(inside(1, {"ip", "link", "set", "far", "down"})).wait().status, 0);
}

}  // namespace calotype::test
