#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/parallel/shards.h"

namespace calotype {

inline const std::string kPredictor = "predictor";
inline const std::string kAutoencoder = "ae";
inline const std::string kTeacher = "teacher";

/// The role under which a part's moving average is stored.
inline std::string averaged_role(const std::string& role) {
  return role + "_ema";
}

struct PartPolicy {
  bool trained = false;
  Placement placement;  ///< a trained part's dtype is fp32
};

struct Part {
  std::string role;
  std::shared_ptr<Module> module;
  PartPolicy policy;
  std::shared_ptr<Shards> shards;  ///< null until it is spread over the ranks
};

/// A model as an ordered set of named parts. Checkpoints hold the trained ones, by role.
class Container {
 public:
  virtual ~Container() = default;

  void add_part(std::string role, std::shared_ptr<Module> module, PartPolicy policy);
  /// Once its parameters hold their pieces. Collective.
  void spread(const std::string& role, ShardingPlan plan);
  const Part& part(const std::string& role) const;
  const std::vector<Part>& parts() const { return parts_; }
  std::vector<Part> trained_parts() const;
  int64_t trained_parameter_count() const;

 private:
  std::vector<Part> parts_;
};

}  // namespace calotype
