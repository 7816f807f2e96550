// Small inputs that once hung a parser, or took all memory.
#include <gmock/gmock.h>

#include <algorithm>

#include "core/base/json.h"
#include "core/base/text.h"
#include "tests/archives/archive_builder.h"
#include "tests/fuzz/parsers.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;

std::string verdict_on(const std::string& parser, const std::string& bytes) {
  return refusal_of([&] { std::ranges::find(fuzzed_parsers(), parser, &FuzzedParser::name)->read(bytes); });
}

std::string times(size_t count, const std::string& text) {
  return join(std::vector(count, text), "");
}

std::string verdict_on_tokenizer_with(const Json& changes) {
  Json description = read_json_file(source_path("tests/fuzz/every_stage.json"));
  description.update(changes);
  return verdict_on("tokenizer", to_json_text(description));
}

TEST(Findings, AStrayCommaInYaml) {
  for (const char* text : {",", "{a: 1},", "# note\n, a"})
    EXPECT_THAT(verdict_on("config", text), HasSubstr("not valid YAML")) << text;
}

TEST(Findings, YamlAliasesOfALongText) {
  const std::string anchor = "a: [&t " + std::string(100'000, 'x');
  EXPECT_THAT(verdict_on("config", anchor + times(200, ", *t") + "]"), HasSubstr("too large"));
  EXPECT_THAT(verdict_on("config", anchor + times(200, ", {*t : 1}") + "]"), HasSubstr("too large"));
}

TEST(Findings, AnAddedTokenThatIsNormalisedToNothing) {
  const Json token = {{"id", 7}, {"content", " "}, {"normalized", true}};
  EXPECT_THAT(verdict_on_tokenizer_with({{"added_tokens", Json::array({token})}}),
              HasSubstr("added_tokens[0]: content must be something"));
}

TEST(Findings, TokenizerStagesThatEachDoubleTheText) {
  Json replace = {{"type", "Replace"}, {"pattern", {{"String", "a"}}}, {"content", "aa"}};
  const Json respell = {{"type", "ByteLevel"}};
  EXPECT_THAT(
      verdict_on_tokenizer_with({{"normalizer", {{"type", "Sequence"}, {"normalizers", Json(60, replace)}}}}),
      HasSubstr("64 times as long"));
  EXPECT_THAT(verdict_on_tokenizer_with(
                  {{"pre_tokenizer", {{"type", "Sequence"}, {"pretokenizers", Json(60, respell)}}}}),
              HasSubstr("64 times as long"));
  replace["content"] = std::string(257, 'a');
  EXPECT_THAT(verdict_on_tokenizer_with({{"normalizer", replace}}), HasSubstr("at most 256 bytes"));
  const Json table = {{"type", "Precompiled"}, {"precompiled_charsmap", "BAAAAAAAAABh" + times(100, "YWFh")}};
  EXPECT_THAT(verdict_on_tokenizer_with({{"normalizer", table}}), HasSubstr("short replacements"));
}

TEST(Findings, AHeaderOfMillionsOfEmptyObjects) {
  const std::string header = R"({"a":[)" + times(2001, times(1000, "{},")) + "{}]}";
  EXPECT_THAT(verdict_on("safetensors", little_endian<uint64_t>(header.size()) + header),
              HasSubstr("over 4,000,000 values"));
}

TEST(Findings, AStorageKeyThatIsSlowToCompare) {
  std::string tensor = pickled_vector(0, 0, 1);
  EXPECT_EQ(verdict_on("pickle", tensor), "(no error)");
  tensor.replace(tensor.find(pickled_text("0")), pickled_text("0").size(),
                 pickled_text(std::string(101, '0')));
  EXPECT_THAT(verdict_on("pickle", tensor), HasSubstr("description of a tensor is damaged"));
}

TEST(Findings, AnAttemptThatNoOtherCouldFollow) {
  for (const char* attempt : {"-1", "9223372036854775807", "18446744073709551615"}) {
    EXPECT_EQ(verdict_on("events", cat(R"({"type":"start","time":1,"attempt":)", attempt, "}\n")),
              "A line was passed over.");
  }
}

}  // namespace
}  // namespace calotype::test
