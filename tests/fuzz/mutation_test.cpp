// A damaged file is read whole or refused with an InputError. Any other exception fails the test.
#include <gtest/gtest.h>

#include "core/base/text.h"
#include "tests/fuzz/mutations.h"
#include "tests/fuzz/parsers.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

class Mutants : public testing::TestWithParam<size_t> {};

INSTANTIATE_TEST_SUITE_P(, Mutants, testing::Range<size_t>(0, fuzzed_parsers().size()),
                         [](const auto& index) { return fuzzed_parsers()[index.param].name; });

TEST_P(Mutants, AreReadWholeOrRefused) {
  const FuzzedParser& parser = fuzzed_parsers()[GetParam()];
  const int mutants = parser.name == "config" || parser.name == "tokenizer" ? 300 : 1200;
  const std::vector<std::string> seeds = parser.seeds();
  for (const std::string& seed : seeds) ASSERT_NO_THROW(parser.read(seed));
  int refused = 0;
  for (int number = 0; number < mutants; ++number) {
    SCOPED_TRACE(number);
    RandomStream random(number, "mutation");
    const std::string& seed = one_of(seeds, random);
    const std::string mutant = number % 2 == 0 ? with_bytes_changed(seed, random) : parser.edit(seed, random);
    if (refusal_of([&] { parser.read(mutant); }) != "(no error)") ++refused;
  }
  EXPECT_GT(refused, mutants / 10);
  EXPECT_LT(refused, mutants);
}

}  // namespace
}  // namespace calotype::test
