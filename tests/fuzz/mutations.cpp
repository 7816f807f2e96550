#include "tests/fuzz/mutations.h"

#include <array>

#include "core/base/error.h"

namespace calotype::test {
namespace {

Json& member_at(Json& parent, uint64_t index) {
  return *std::next(parent.begin(), static_cast<ptrdiff_t>(index));
}

/// By a walk from the top, so that a long list is no likelier than its neighbours.
Json& some_value(Json& value, RandomStream& random) {
  if (!value.is_structured() || value.empty() || random.below(5) == 0) return value;
  return some_value(member_at(value, random.below(value.size())), random);
}

}  // namespace

std::string with_bytes_changed(std::string bytes, RandomStream& random) {
  constexpr std::array<char, 9> kTelling = {'\0', '\xff', '\x7f', '\x80', '-', '9', '(', '.', ','};
  for (uint64_t edits = 1 + random.below(3); edits > 0 && !bytes.empty(); --edits) {
    const size_t at = random.below(bytes.size());
    const uint64_t kind = random.below(20);
    if (kind == 0) {
      bytes.resize(at);
    } else if (kind == 1) {
      const size_t start = random.below(bytes.size());
      bytes.insert(at, bytes.substr(start, random.below(16)));
    } else if (kind < 5) {
      bytes.replace(at, 4, 4, '\xff');
    } else {
      bytes[at] = kind < 12 ? one_of(kTelling, random) : static_cast<char>(random.next());
    }
  }
  return bytes;
}

std::string with_value_changed(const std::string& text, RandomStream& random) {
  static const Json awkward = parse_json(R"([null, true, false, 0, 1, -1, 0.5, 1e308, -1e308, 2147483648,
      4611686018427387904, 9223372036854775807, 18446744073709551615, "", " ", "a", "aa", "\u0000", "\u0301",
      [], [0], [[]], {}])",
                                         "awkward values");
  Json whole;
  try {
    whole = parse_json(text, "mutant");
  } catch (const InputError&) {
    return text;
  }
  Json& value = some_value(whole, random);
  const uint64_t kind = random.below(4);
  if (kind == 0 && value.is_structured() && !value.empty()) {
    value.erase(std::next(value.begin(), static_cast<ptrdiff_t>(random.below(value.size()))));
  } else if (kind == 1 && value.is_array() && !value.empty()) {
    const Json repeated = member_at(value, random.below(value.size()));
    value.insert(value.end(), 1 + random.below(40), repeated);
  } else {
    value = kind == 2 ? some_value(whole, random) : one_of(awkward, random);
  }
  return to_json_text(whole);
}

}  // namespace calotype::test
