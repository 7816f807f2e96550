#include "core/train/prefixed_weights.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {

std::vector<std::string> known_roles(const PartWeights& parts, const std::vector<std::string>& listed) {
  std::vector<std::string> roles = listed;
  std::erase_if(roles, [&](const std::string& role) { return !parts.contains(role); });
  return roles;
}

StoredTensors with_prefixes(const PartWeights& parts, const std::vector<std::string>& roles) {
  StoredTensors all;
  for (const std::string& role : roles) {
    for (const auto& [name, tensor] : parts.at(role)) all[cat(role, ".", name)] = tensor;
  }
  return all;
}

Replacement replace_weights(PartWeights& parts, const StoredTensors& file, const std::string& flat_target,
                            const Renaming& rename) {
  Replacement outcome;
  PartWeights routed;
  for (const auto& [key, tensor] : file) {
    const size_t dot = key.find('.');
    if (dot != std::string::npos && parts.contains(key.substr(0, dot))) {
      routed[key.substr(0, dot)][key.substr(dot + 1)] = tensor;
    } else if (parts.contains(flat_target)) {
      routed[flat_target][key] = tensor;
    } else {
      outcome.unexpected.push_back(key);
    }
  }
  for (auto& [role, given] : routed) {
    outcome.roles.push_back(role);
    if (rename) given = rename(role, given);
    for (auto& [name, own] : parts.at(role)) {
      const auto found = given.extract(name);
      if (!found) {
        outcome.missing.push_back(cat(role, ".", name));
      } else if (found.mapped().shape != own.shape) {
        throw InputError(cat("its ", role, ".", name, " is ", format_shape(found.mapped().shape),
                             ", but the model's is ", format_shape(own.shape),
                             ". Use a file that was made for this size of model."));
      } else {
        own = found.mapped();
      }
    }
    for (const auto& [name, tensor] : given) outcome.unexpected.push_back(cat(role, ".", name));
  }
  return outcome;
}

}  // namespace calotype
