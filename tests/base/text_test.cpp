#include "core/base/text.h"

#include <gtest/gtest.h>

#include "core/base/numbers.h"
#include "tests/support/process.h"

namespace calotype::test {
namespace {

TEST(Numbers, TakeAllOfTheTextAndAreFinite) {
  EXPECT_EQ(number_in<double>("-2.5e1"), -25);
  EXPECT_EQ(number_in<int64_t>("9223372036854775807"), INT64_MAX);
  for (const char* text : {"", " 1", "1x", "1,5", "inf", "nan", "1e999"})
    EXPECT_EQ(number_in<double>(text), std::nullopt) << text;
  for (const char* text : {"1.0", "9223372036854775808"})
    EXPECT_EQ(number_in<int64_t>(text), std::nullopt) << text;
}

TEST(Text, FiguresReadNaturally) {
  EXPECT_EQ(format_count(-123'456'789), "-123,456,789");
  EXPECT_EQ(counted(1, "class"), "1 class");
  EXPECT_EQ(counted(1000, "class"), "1,000 classes");
  EXPECT_EQ(format_bytes(999'700), "1.0 MB");
  EXPECT_EQ(format_bytes(512), "512 B");
  EXPECT_EQ(format_duration(59.6), "1m 00s");
  EXPECT_EQ(format_duration(7 * 86400 + 3600), "7d 1h");
}

TEST(Text, SuggestionsCoverSlipsAndFragmentsButNotStrangers) {
  const std::vector<std::string> known = {"steps", "seed", "batch_size"};
  EXPECT_EQ(closest_match("setps", known), "steps");
  EXPECT_EQ(closest_match("BatchSize", known), "batch_size");
  EXPECT_EQ(closest_match("max_steps", known), "steps");
  EXPECT_EQ(closest_match("banana", known), std::nullopt);
}

TEST(Text, AQuotedWordSurvivesARealShell) {
  for (const std::string word : {"plain", "two words", "it's $HOME `true` \"x\"; *", ""}) {
    EXPECT_EQ(Process({"sh", "-c", "printf %s " + shell_quoted(word)}).wait().out, word);
  }
}

}  // namespace
}  // namespace calotype::test
