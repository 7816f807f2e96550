#pragma once

#include <functional>

#include "core/formats/stored_tensor.h"

// A whole container in one file, under the names `<part>.<key>`.
namespace calotype {

using PartWeights = std::map<std::string, StoredTensors>;  ///< by role

/// The listed roles that are parts, in the list's order.
std::vector<std::string> known_roles(const PartWeights& parts, const std::vector<std::string>& listed);
StoredTensors with_prefixes(const PartWeights& parts, const std::vector<std::string>& roles);

/// Names have their part's prefix.
struct Replacement {
  std::vector<std::string> roles;  ///< that were given any key. The others miss nothing.
  std::vector<std::string> missing;
  std::vector<std::string> unexpected;

  /// Whether strict loading accepts it.
  bool is_exact() const { return missing.empty() && unexpected.empty(); }
};

/// A part's tensors under the names that its module has.
using Renaming = std::function<StoredTensors(const std::string& role, const StoredTensors& tensors)>;

/// Puts a file's tensors in the place of the parts' own. A key with no part's prefix goes unchanged to
/// `flat_target`, if that is a part. Throws InputError if a shape differs.
Replacement replace_weights(PartWeights& parts, const StoredTensors& file, const std::string& flat_target,
                            const Renaming& rename = {});

}  // namespace calotype
