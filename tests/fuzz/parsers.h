#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/random.h"

namespace calotype::test {

/// A way into one of our parsers, for libFuzzer and for the seeded mutation tests.
struct FuzzedParser {
  std::string name;
  /// Real files, all of which it accepts.
  std::function<std::vector<std::string>()> seeds;
  /// Reads the bytes and checks what came of them. An InputError is a refusal; any other exception is a
  /// fault.
  std::function<void(const std::string& bytes)> read;
  /// An edit that knows the format, and so gets past its first checks.
  std::function<std::string(const std::string& bytes, RandomStream&)> edit;
};

const std::vector<FuzzedParser>& fuzzed_parsers();

}  // namespace calotype::test
