#pragma once

#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/base/random.h"

namespace calotype::test {

template <class Items>
const auto& one_of(const Items& items, RandomStream& random) {
  return items[random.below(items.size())];
}

/// One to three blind edits.
std::string with_bytes_changed(std::string bytes, RandomStream& random);

/// JSON with one value removed, repeated, or replaced by an awkward one or by another of its own. Text that
/// is not JSON stays as it is.
std::string with_value_changed(const std::string& text, RandomStream& random);

}  // namespace calotype::test
