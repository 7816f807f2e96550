#pragma once

#include <array>

#include "tests/launch/job.h"

namespace calotype::test {

/// Two network namespaces, which reach each other over one virtual cable and nothing else. They last as long
/// as their processes.
class TwoNetworks {
 public:
  static constexpr const char* kFirstAddress = "10.77.0.1";

  /// Why they cannot be made, if they cannot.
  std::optional<std::string> make();
  Words inside(int network, const Words& command) const;
  void unplug() const;

 private:
  Words enter_;  ///< nsenter's flags
  std::array<std::optional<Process>, 2> holders_;
};

}  // namespace calotype::test
