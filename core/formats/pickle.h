#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "core/formats/byte_reader.h"

namespace calotype {

/// The most values, memo entries and stack entries of one pickle. A tensor takes about a dozen values.
inline constexpr size_t kMostPickleValues = 4'000'000;

/// One node of a pickle. Nodes may be shared and may form cycles.
struct PickleValue {
  enum class Kind {
    None,
    Boolean,
    Integer,
    Real,
    Text,
    Bytes,     ///< also an integer beyond 64 bits
    Sequence,  ///< a list, tuple or set
    Mapping,
    Global,     ///< the name of a class or function
    Object,     ///< the record of a call that was never made
    Reference,  ///< a "persistent id", which is in `arguments`
  };

  Kind kind = Kind::None;
  int64_t integer = 0;
  double real = 0;
  std::string_view text;                    ///< for a Global, its name
  std::string_view module;                  ///< of a Global
  std::vector<const PickleValue*> items;    ///< of a Sequence, or appended to an Object
  std::vector<const PickleValue*> entries;  ///< key, value, key, value...; of a Mapping, or set on an Object
  const PickleValue* callee = nullptr;      ///< of an Object
  const PickleValue* arguments = nullptr;   ///< of an Object or a Reference
  const PickleValue* state = nullptr;       ///< of an Object, if it was given one

  bool is_global(std::string_view its_module, std::string_view name) const {
    return kind == Kind::Global && module == its_module && text == name;
  }
};

/// Python's pickle format, protocols 2 to 5, read as data: nothing is imported and nothing is called.
class Pickle {
 public:
  /// Reads up to the end of one pickle. Its text points into the reader's bytes.
  /// Throws InputError with a clause that says what is wrong.
  explicit Pickle(ByteReader& reader);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const PickleValue& root() const { return *root_; }
  const std::deque<PickleValue>& values() const { return values_; }

 private:
  std::deque<PickleValue> values_;
  const PickleValue* root_;
};

}  // namespace calotype
