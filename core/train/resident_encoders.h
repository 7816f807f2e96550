#pragma once

#include <map>

#include "core/nn/block_runner.h"
#include "core/nn/packed_weights.h"

// A frozen text encoder is seldom run, so its weights stay in their files. A process that waits for prompts
// can have them kept in memory instead.
namespace calotype {

/// While one lives, load_encoder keeps what it loads in the host's memory, if it takes under half of what is
/// free. The states are the same bytes either way. For one model, on one thread.
class ResidentEncoders {
 public:
  ResidentEncoders();
  ResidentEncoders(const ResidentEncoders&) = delete;
  ResidentEncoders& operator=(const ResidentEncoders&) = delete;
  ~ResidentEncoders();

  bool empty() const { return kept_.empty(); }

  /// See load_encoder.
  static std::shared_ptr<Module> load(const std::shared_ptr<Module>& network, const StoredTensors& stored,
                                      const Pass& pass, const std::string& source);

 private:
  std::map<std::string, std::shared_ptr<Module>> kept_;  ///< by source
};

/// `network`, or the like of it from an earlier call, ready to run for as long as the result lives. Throws
/// InputError.
template <class Network>
std::shared_ptr<Network> load_encoder(const std::shared_ptr<Network>& network, const StoredTensors& stored,
                                      const Pass& pass, const std::string& source) {
  return std::static_pointer_cast<Network>(ResidentEncoders::load(network, stored, pass, source));
}

}  // namespace calotype
