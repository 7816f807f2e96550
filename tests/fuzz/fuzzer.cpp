// libFuzzer's entry points, for scripts/fuzz. CALOTYPE_FUZZ names the parser; without it they are listed.
// The last argument is the folder of inputs, to which the seeds are added.
#include <algorithm>
#include <iostream>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "tests/fuzz/parsers.h"

namespace {

using namespace calotype;

const test::FuzzedParser& chosen_parser() {
  static const test::FuzzedParser& chosen = []() -> const test::FuzzedParser& {
    for (const test::FuzzedParser& parser : test::fuzzed_parsers()) {
      if (parser.name == environment("CALOTYPE_FUZZ")) return parser;
    }
    for (const test::FuzzedParser& parser : test::fuzzed_parsers()) std::cout << parser.name << std::endl;
    std::_Exit(environment("CALOTYPE_FUZZ") ? kExitBadInput : kExitDone);
  }();
  return chosen;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::vector<std::string> seeds = chosen_parser().seeds();
  const fs::path inputs = (*arguments)[*count - 1];
  for (size_t index = 0; index < seeds.size() && fs::is_directory(inputs); ++index)
    write_file(inputs / cat("seed-", index), seeds[index]);
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  RandomStream random(seed, "mutation");
  if (random.below(2) == 0) return LLVMFuzzerMutate(data, size, most);
  return chosen_parser().edit({data, data + size}, random).copy(reinterpret_cast<char*>(data), most);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    chosen_parser().read({data, data + size});
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
