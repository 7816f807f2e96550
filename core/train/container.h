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

/// The role of the adapter on a predictor: "lora" for "predictor", "lora_2" for "predictor_2".
inline std::string lora_role(const std::string& predictor_role) {
  return kLora + predictor_role.substr(kPredictor.size());
}

/// The role under which a part's moving average is stored.
inline std::string averaged_role(const std::string& role) {
  return role + "_ema";
}

struct PartPolicy {
  bool trained = false;
  Placement placement;    ///< a trained part's dtype is fp32
  bool is_base = false;   ///< frozen, with the weights of the model that the run started from
  std::string follows;    ///< the role of the trained part that this one is a slowly moving copy of
  TextMap metadata;       ///< for its weights files
  StoredTensors weights;  ///< of a base that comes from another model than that
};

struct Part {
  std::string role;
  std::shared_ptr<Module> module;
  PartPolicy policy;
  std::shared_ptr<Shards> shards;  ///< null until it is spread over the ranks
  std::shared_ptr<PackedWeights> packed;
  bool takes_turns = false;  ///< see Container::bring
  /// What its optimiser and its average keep on the device.
  std::weak_ptr<std::function<Tensors()>> companions;
};

/// A model as an ordered set of named parts. Checkpoints hold the trained ones, by role.
class Container {
 public:
  virtual ~Container() = default;

  void add_part(std::string role, std::shared_ptr<Module> module, PartPolicy policy);
  /// Makes every trained part a base.
  void freeze();
  /// Freezes the parameters of trained parts that a pattern matches: as `<role>.<name>`, or by a module or a
  /// part that they lie in. A part that has parameters and none left to train becomes a base. Returns how
  /// many matched.
  int64_t freeze(const std::string& pattern);
  void unfreeze(const std::string& role) { changed_part(role).policy.trained = true; }

  /// Frozen parts stay in evaluation mode, without dropout, whatever is set.
  void set_training(bool is_training) { is_training_ = is_training; }
  bool is_training(const std::string& role) const { return is_training_ && part(role).policy.trained; }

  /// Of the parts that take turns, one at a time is on its device.
  void take_turns(const std::string& role) { changed_part(role).takes_turns = true; }
  /// If the part takes turns, moves the others to the host and then it to its device, each with its
  /// companions.
  void bring(const std::string& role) const;
  void set_companions(const std::string& role, const std::shared_ptr<std::function<Tensors()>>& companions) {
    changed_part(role).companions = companions;
  }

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

  void park(const Part& idle) const;

  std::vector<Part> parts_;
  bool is_training_ = false;
  /// A base never changes, so it goes to the host only once.
  mutable std::map<const c10::TensorImpl*, Tensor> host_copies_;
};

}  // namespace calotype
