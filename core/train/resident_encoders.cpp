#include "core/train/resident_encoders.h"

#include <algorithm>
#include <fstream>

#include "core/launch/hardware.h"

namespace calotype {
namespace {

ResidentEncoders* living_residents = nullptr;

/// What the system could give this process without swapping, within its container's limit.
uint64_t spare_memory_bytes() {
  uint64_t kilobytes = 0;
  std::ifstream facts("/proc/meminfo");
  for (std::string word; facts >> word;) {
    if (word == "MemAvailable:") facts >> kilobytes;
  }
  uint64_t limit = 0;
  if (!(std::ifstream("/sys/fs/cgroup/memory.max") >> limit)) return kilobytes * 1024;
  return std::min(kilobytes * 1024, limit - std::min(limit, resident_bytes()));
}

/// Memory holds them in one dtype, which would round a file that mixes several.
bool can_be_kept(const StoredTensors& stored) {
  uint64_t bytes = 0;
  for (const auto& [name, tensor] : stored) {
    if (tensor.dtype != stored.begin()->second.dtype) return false;
    bytes += tensor.bytes.size();
  }
  return 2 * bytes < spare_memory_bytes();
}

}  // namespace

ResidentEncoders::ResidentEncoders() {
  living_residents = this;
}

ResidentEncoders::~ResidentEncoders() {
  living_residents = nullptr;
}

std::shared_ptr<Module> ResidentEncoders::load(const std::shared_ptr<Module>& network,
                                               const StoredTensors& stored, const Pass& pass,
                                               const std::string& source) {
  const auto loaded_at = [&](WeightStorage::Place place) {
    const auto weights = std::make_shared<PackedWeights>(network, stored, Placement{pass.device, pass.dtype},
                                                         WeightStorage{stored_dtype(stored), place}, source);
    return std::shared_ptr<Module>(weights, network.get());
  };
  if (living_residents == nullptr) return loaded_at(WeightStorage::Place::File);
  auto& kept = living_residents->kept_;
  if (const auto found = kept.find(source); found != kept.end()) return found->second;
  if (!can_be_kept(stored)) return loaded_at(WeightStorage::Place::File);
  return kept.emplace(source, loaded_at(WeightStorage::Place::Host)).first->second;
}

}  // namespace calotype
