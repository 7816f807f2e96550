#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/nn/packed_weights.h"
#include "core/parallel/shards.h"

namespace calotype {

inline const std::string kPredictor = "predictor";
inline const std::string kAutoencoder = "ae";
inline const std::string kTeacher = "teacher";
inline const std::string kTextEncoder = "text_encoder";
inline const std::string kLora = "lora";

/// The role under which a part's moving average is stored.
inline std::string averaged_role(const std::string& role) {
  return role + "_ema";
}

struct PartPolicy {
  bool trained = false;
  Placement placement;   ///< a trained part's dtype is fp32
  bool is_base = false;  ///< frozen under an adapter, with the weights of the model that the run started from
  std::string follows;   ///< the role of the trained part that this one is a slowly moving copy of
  TextMap metadata;      ///< for its weights files
  StoredTensors weights;  ///< of a base that comes from another model than that
};

struct Part {
  std::string role;
  std::shared_ptr<Module> module;
  PartPolicy policy;
  std::shared_ptr<Shards> shards;  ///< null until it is spread over the ranks
  std::shared_ptr<PackedWeights> packed;
};

/// A model as an ordered set of named parts. Checkpoints hold the trained ones, by role.
class Container {
 public:
  virtual ~Container() = default;

  void add_part(std::string role, std::shared_ptr<Module> module, PartPolicy policy);
  /// Makes every trained part a base.
  void freeze();
  /// Loads a part that will not be trained, with its blocks to compute in `dtype`. Throws InputError.
  void load_frozen(const std::string& role, const StoredTensors& stored, at::ScalarType dtype,
                   WeightStorage storage, Piece piece, const std::string& source);
  /// Once its parameters hold their pieces. Collective.
  void spread(const std::string& role, ShardingPlan plan);
  const Part& part(const std::string& role) const;
  bool has_part(const std::string& role) const;
  /// Whether the model can only be run by all ranks together.
  bool is_split() const;
  const std::vector<Part>& parts() const { return parts_; }
  std::vector<Part> trained_parts() const;
  int64_t trained_parameter_count() const;

 private:
  Part& changed_part(const std::string& role) { return const_cast<Part&>(part(role)); }

  std::vector<Part> parts_;
};

}  // namespace calotype
