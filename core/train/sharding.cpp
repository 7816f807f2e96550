#include "core/train/sharding.h"

#include <algorithm>

#include "core/base/text.h"

namespace calotype {

Sharding::Sharding(const Settings& settings, const RankPlace& place)
    : config_(settings.section<ParallelConfig>("parallel")),
      place_(place),
      hybrid_group_size_(std::min(place.size, config_.group_size.value_or(place.local_size))) {
  const std::vector<std::string>& modes = settings.schema().find("parallel.sharding")->choices;
  bool is_hybrid = config_.sharding == "hybrid";
  for (const std::string& entry : config_.parts) {
    const std::vector<std::string> sides = split(entry, '=');
    const std::string mode(sides.size() == 2 ? trim(sides[1]) : "");
    if (std::ranges::count(modes, mode) == 0) {
      settings.refuse("parallel.parts",
                      cat("holds '", printable(entry), "'. Write PART=MODE, as in teacher=zero3, ",
                          "where MODE is one of ", join(modes, ", ")));
    }
    modes_[std::string(trim(sides[0]))] = mode;
    is_hybrid = is_hybrid || mode == "hybrid";
  }
  if (mode_of(kAutoencoder, {}) != "none") {
    settings.refuse(
        "parallel.parts",
        "cannot split the autoencoder, which each rank runs on pictures of its own. Leave it out");
  }
  if (place.size % sequence_ranks() != 0) {
    settings.refuse("parallel.sequence_ranks", cat("is ", sequence_ranks(), ", which does not divide the ",
                                                   place.size, " ranks. Choose a number that does"));
  }
  if (is_hybrid && place.size % hybrid_group_size_ != 0) {
    settings.refuse("parallel.group_size", cat("is ", hybrid_group_size_, ", which does not divide the ",
                                               place.size, " ranks. Choose a size that does"));
  }
}

std::string Sharding::mode_of(const std::string& role, const PartPolicy& policy) const {
  if (!policy.follows.empty()) return mode_of(policy.follows, {.trained = true});
  const auto chosen = modes_.find(role);
  std::string mode = chosen != modes_.end()                                       ? chosen->second
                     : role != kAutoencoder && (policy.trained || policy.is_base) ? config_.sharding
                                                                                  : "none";
  if (!policy.trained && mode == "zero2") return "none";  // a frozen part is only weights
  return mode;
}

Piece Sharding::piece_of(const std::string& role, const PartPolicy& policy) const {
  const std::string mode = mode_of(role, policy);
  if (mode == "none") return {};
  const int64_t count = mode == "hybrid" ? hybrid_group_size_ : place_.size;
  return {place_.rank % count, count};
}

void Sharding::check_roles(const Container& model, const Settings& settings) const {
  std::vector<std::string> roles;
  const auto memory = settings.section<MemoryConfig>("memory");
  for (const Part& part : model.parts()) {
    if (part.policy.follows.empty()) roles.push_back(part.role);
    const bool is_quantised = memory.frozen_weights == "int8" || memory.frozen_weights == "fp8";
    if (part.policy.is_base && piece_of(part.role, part.policy).count > 1 &&
        (is_quantised || memory.stream_blocks)) {
      settings.refuse(is_quantised ? "memory.frozen_weights" : "memory.stream_blocks",
                      "cannot go with a sharded model. Use parallel.sharding none or zero2, or remove it");
    }
  }
  for (const auto& [role, mode] : modes_) {
    if (std::ranges::count(roles, role) > 0) continue;
    settings.refuse("parallel.parts", cat("names '", printable(role), "', but the model's parts are ",
                                          join(roles, ", "), ". Choose among those"));
  }
}

void Sharding::spread(Container& model, const Compute& compute) const {
  for (const Part& part : model.parts()) {
    const bool trained = part.policy.trained;
    const int64_t group_size = piece_of(part.role, part.policy).count;
    if (!trained && group_size == 1) continue;
    model.spread(part.role, {.mesh = compute.world->mesh(group_size, compute.device),
                             .trained = trained,
                             .keeps_blocks = keeps_wholes(part),
                             .block_dtype = compute.dtype,
                             .bucket_bytes = static_cast<int64_t>(config_.bucket_megabytes * 1e6)});
  }
}

}  // namespace calotype
