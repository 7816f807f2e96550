#include "core/text/tokenizer.h"

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/text/pattern.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Json qwen_description() {
  return read_json_file(source_path("tests/reference/flux2/model/tokenizer/tokenizer.json"));
}

void expect_reference_ids(const Tokenizer& tokenizer) {
  const Json cases = read_json_file(source_path("tests/reference/flux2/cases.json"))["tokenizer"];
  ASSERT_EQ(cases["cases"].size(), 8);
  for (const Json& one : cases["cases"])
    EXPECT_EQ(tokenizer.encode(one["text"].get<std::string>()), one["ids"].get<TokenIds>()) << one["prompt"];
  EXPECT_EQ(tokenizer.id_of("<|endoftext|>"), cases["pad_id"].get<int64_t>());
}

/// `changes` is a JSON merge patch. Ġ is the byte alphabet's space.
Tokenizer small_tokenizer(const char* changes = "{}") {
  Json description = Json::parse(R"({"model": {
      "vocab": {"a": 0, "b": 1, "c": 2, "bc": 3, "ab": 4, "aa": 5, "abc": 6, "aaaa": 7, "Ġ": 8, "Ġa": 9, "cĠ": 10},
      "merges": ["b c", "a b", "a a", "ab c", "aa aa", "c Ġ", "Ġ a"]}})");
  description.merge_patch(Json::parse(changes));
  return {description, "small.json"};
}

TEST(Tokenizer, GivesTheIdsOfTransformers) {
  expect_reference_ids(Tokenizer(qwen_description(), "tokenizer.json"));
}

TEST(Tokenizer, GivesTheIdsOfUmt5) {
  Json description = read_json_file(source_path("tests/reference/wan/model/tokenizer/tokenizer.json"));
  const Tokenizer tokenizer(description, "tokenizer.json");
  description["pre_tokenizer"] = {{"type", "Metaspace"}, {"replacement", "▁"}, {"add_prefix_space", true}};
  description["model"].erase("type");
  const Tokenizer older(description, "tokenizer.json");
  const Json cases = read_json_file(source_path("tests/reference/wan/cases.json"));
  ASSERT_EQ(cases["tokenizer"].size(), 10);
  for (const Json& one : cases["tokenizer"]) {
    EXPECT_EQ(tokenizer.encode(one["cleaned"].get<std::string>()), one["ids"].get<TokenIds>()) << one["text"];
    EXPECT_EQ(older.encode(one["cleaned"].get<std::string>()), one["ids"].get<TokenIds>()) << one["text"];
  }
  EXPECT_EQ(tokenizer.encode("a    fox"), tokenizer.encode("a fox"));

  const Json& cut = cases["tokenizer_truncation"];
  EXPECT_EQ(tokenizer.encode(cut["text"].get<std::string>(), cut["max_length"].get<size_t>()),
            cut["ids"].get<TokenIds>());
  EXPECT_THAT(tokenizer.encode("a fox", 1), ElementsAre(1));
  EXPECT_THAT(refusal_of([&] { tokenizer.encode("a fox", 0); }), HasSubstr("Allow at least 1"));
}

TEST(Tokenizer, GivesTheIdsOfGemma) {
  const Tokenizer tokenizer =
      Tokenizer::read(source_path("tests/reference/sana/model/tokenizer/tokenizer.json"));
  const Json cases = read_json_file(source_path("tests/reference/sana/cases.json"))["tokenizer"];
  ASSERT_EQ(cases.size(), 8);
  for (const Json& one : cases)
    EXPECT_EQ(tokenizer.encode(one["text"].get<std::string>()), one["ids"].get<TokenIds>()) << one["text"];
  EXPECT_THAT(tokenizer.encode("a red fox", 3), ElementsAre(2, 280, 396));
}

TEST(Tokenizer, UnigramTakesTheBestSumAndFusesUnknowns) {
  const Tokenizer tokenizer = small_tokenizer(R"({"model": {"type": "Unigram", "unk_id": 0, "vocab": [
      ["?", 0], ["a", -1], ["b", -1], ["c", -5], ["ab", -1], ["bc", -2], ["aa", -2], ["xb", -9]]}})");
  EXPECT_THAT(tokenizer.encode("abc"), ElementsAre(1, 5));  // not the longest piece first
  EXPECT_THAT(tokenizer.encode("aaa"), ElementsAre(1, 6));  // a tie
  EXPECT_THAT(tokenizer.encode("xé?axb"), ElementsAre(0, 1, 7));
  const Tokenizer strict = small_tokenizer(R"({"model": {"type": "Unigram", "vocab": [["a", -1]]}})");
  EXPECT_THAT(refusal_of([&] { strict.encode("aéa"); }), HasSubstr("cannot spell 'é'"));
}

TEST(Tokenizer, BpeFallsBackOnBytesAndThenOnTheUnknownToken) {
  const auto ids = [](const char* options, const char* text) {
    return small_tokenizer(
               cat(R"({"model": {"vocab": {"?": 11, "<0xC3>": 12, "<0xA9>": 13}, "unk_token": "?", )",
                   options, "}}")
                   .c_str())
        .encode(text);
  };
  EXPECT_THAT(ids(R"("byte_fallback": true)", "éaèx"), ElementsAre(12, 13, 0, 11, 11));
  EXPECT_THAT(ids(R"("byte_fallback": true)", "xéa"), ElementsAre(12, 13, 11, 0));
  EXPECT_THAT(ids(R"("fuse_unk": true)", "éxax"), ElementsAre(11, 0, 11));
}

TEST(Tokenizer, CutsWordsAtMarksAndAfterMatches) {
  const auto words = [](const std::string& stage, const char* text) {
    return read_pre_tokenizers(Json::parse(stage), "").at(0)(text);
  };
  const std::string metaspace = R"({"type": "Metaspace", "replacement": "_")";
  EXPECT_THAT(words(metaspace + "}", "a  b_"), ElementsAre("_a", "_", "_b", "_"));
  EXPECT_THAT(words(metaspace + "}", " a"), ElementsAre("_a"));
  EXPECT_THAT(words(metaspace + R"(, "split": false})", "a b"), ElementsAre("_a_b"));
  EXPECT_THAT(words(metaspace + R"(, "prepend_scheme": "never"})", "a b"), ElementsAre("a", "_b"));
  EXPECT_THAT(words(metaspace + R"(, "add_prefix_space": false})", "a b"), ElementsAre("a", "_b"));
  EXPECT_THAT(
      words(R"({"type": "Split", "behavior": "MergedWithPrevious", "pattern": {"String": "-"}})", "-a--b"),
      ElementsAre("-", "a-", "-", "b"));
}

TEST(Tokenizer, ReadsMergesInTheOlderSpelling) {
  Json description = qwen_description();
  for (Json& merge : description["model"]["merges"]) merge = join(merge.get<std::vector<std::string>>(), " ");
  expect_reference_ids(Tokenizer(description, "tokenizer.json"));
}

TEST(Tokenizer, MergesTheLowestRankFirstAndThenTheLeftmost) {
  const Tokenizer tokenizer = small_tokenizer();
  EXPECT_THAT(tokenizer.encode("abc"), ElementsAre(0, 3));
  EXPECT_THAT(tokenizer.encode("aaa"), ElementsAre(5, 0));
  EXPECT_THAT(tokenizer.encode("aaaaab"), ElementsAre(7, 4));
  EXPECT_THAT(tokenizer.encode(""), ElementsAre());
  EXPECT_EQ(tokenizer.encode(std::string(40000, 'a')), TokenIds(10000, 7));
  EXPECT_THAT(small_tokenizer(R"({"model": {"ignore_merges": true}})").encode("abc"), ElementsAre(6));
}

TEST(Tokenizer, NoMergeCrossesTheEdgeOfAWord) {
  const auto ids = [](const std::string& stage) {
    return small_tokenizer(cat(R"({"pre_tokenizer": )", stage, "}").c_str()).encode("ac a");
  };
  EXPECT_THAT(ids(R"({"type": "ByteLevel", "add_prefix_space": false, "use_regex": false})"),
              ElementsAre(0, 10, 0));
  EXPECT_THAT(ids(R"({"type": "ByteLevel", "add_prefix_space": false})"), ElementsAre(0, 2, 9));
  EXPECT_THAT(ids(R"({"type": "ByteLevel", "add_prefix_space": true})"), ElementsAre(9, 2, 9));
  EXPECT_THAT(
      small_tokenizer(R"({"pre_tokenizer": {"type": "Split", "pattern": {"String": "b"}}})").encode("aabcab"),
      ElementsAre(5, 1, 2, 0, 1));
}

TEST(Tokenizer, SpacesAreThoseOfUnicode) {
  const Pattern spaces(R"(\s|\\s)", Pattern::Syntax::Regex, "");
  EXPECT_THAT(spaces.isolate_matches("a\u3000b\u180Ec\\sd"),
              ElementsAre("a", "\u3000", "b\u180Ec", "\\s", "d"));
}

TEST(Tokenizer, TheLongestAddedTokenWinsAndSomeWaitForTheNormalizer) {
  const Tokenizer tokenizer = small_tokenizer(R"({"normalizer": {"type": "NFKC"}, "added_tokens": [
      {"id": 20, "content": "<"}, {"id": 21, "content": "<a>"}, {"id": 22, "content": "<a>b"},
      {"id": 23, "content": "fi", "normalized": true}]})");
  EXPECT_THAT(tokenizer.encode("<a>b<a>c<b"), ElementsAre(22, 21, 2, 20, 1));
  EXPECT_THAT(tokenizer.encode("a\uFB01b"), ElementsAre(0, 23, 1));  // a ligature
  EXPECT_EQ(tokenizer.largest_id(), 23);
  EXPECT_EQ(tokenizer.id_of("x"), std::nullopt);
}

TEST(Tokenizer, RefusesTextThatItCannotSpell) {
  EXPECT_THAT(refusal_of([] { small_tokenizer().encode("caf\xe9"); }), HasSubstr("not valid UTF-8"));
  EXPECT_THAT(refusal_of([] { small_tokenizer().encode("abx"); }), HasSubstr("cannot spell 'x'"));
  EXPECT_EQ(Tokenizer(qwen_description(), "").encode(std::string("a\0b", 3)).size(), 3);
}

TEST(Tokenizer, RefusesWhatItWouldNotInterpretFaithfully) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"[]", " must be a mapping"},
      {R"({"model": null})", ": model is missing"},
      {R"({"model": {"type": "WordPiece"}})", R"(: model: type must be BPE or Unigram, but is "WordPiece")"},
      {R"({"model": {"type": "Unigram", "byte_fallback": true}})", ": model: byte_fallback must be false"},
      {R"({"model": {"type": "Unigram"}})", ": model: vocab must be a list"},
      {R"({"model": {"type": "Unigram", "vocab": [["a", 0], ["b"]]}})", ": model: vocab[1] must be a piece"},
      {R"({"model": {"unk_id": 1, "vocab": [["a", 0]]}})", ": model: unk_id must be 0"},
      {R"({"model": {"dropout": 0.1}})", ": model: dropout must be null"},
      {R"({"model": {"end_of_word_suffix": "</w>"}})", ": model: end_of_word_suffix must be empty"},
      {R"({"model": {"vocab": []}})", ": model: vocab must be a mapping"},
      {R"({"model": {"vocab": {"a": -1}}})", ": model: the id of 'a'"},
      {R"({"model": {"merges": [["a"]]}})", ": model: merges[0] must be a pair"},
      {R"({"model": {"merges": ["b c", "c a"]}})", ": model: merges[1] needs 'ca'"},
      {R"({"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFC"}, {"type": "Nmt"}]}})",
       ": normalizer: normalizers[1]: type must be NFC or"},
      {R"({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "CAAAAAAA"}})",
       ": normalizer: precompiled_charsmap must be SentencePiece's table"},
      {R"({"pre_tokenizer": {"type": "Digits"}})", ": pre_tokenizer: type must be Split or ByteLevel"},
      {R"({"pre_tokenizer": {"type": "Metaspace", "replacement": "ab"}})",
       ": pre_tokenizer: replacement must be one"},
      {R"({"pre_tokenizer": {"type": "Metaspace", "replacement": "_", "prepend_scheme": "first"}})",
       ": pre_tokenizer: prepend_scheme must be always or never"},
      {R"({"pre_tokenizer": {"type": "Split", "behavior": "MergedWithPrevious", "invert": true}})",
       ": pre_tokenizer: invert must be false"},
      {R"({"normalizer": {"type": "Replace", "pattern": {"Regex": "a*"}, "content": "b"}})",
       ": normalizer: pattern must be one that matches at least"},
      {R"({"pre_tokenizer": {"type": "Split", "behavior": "Removed"}})",
       ": pre_tokenizer: behavior must be Isolated"},
      {R"({"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "(a"}}})",
       ": pre_tokenizer: pattern is no regular expression"},
      {R"({"post_processor": {"type": "BertProcessing"}})", ": post_processor: type must be ByteLevel"},
      {R"({"post_processor": {"type": "TemplateProcessing"}})",
       ": post_processor: single must be a list with one"},
      {R"({"post_processor": {"type": "TemplateProcessing", "single": [{"SpecialToken": {"id": "x"}}]}})",
       ": post_processor: special_tokens: x: ids must be a list"},
      {R"({"added_tokens": [{"id": 20, "content": "x", "lstrip": true}]})",
       ": added_tokens[0]: lstrip must be false"},
      {R"({"added_tokens": [{"id": 20, "content": ""}]})", ": added_tokens[0]: content must be at least"}};
  for (const auto& one : cases)
    EXPECT_THAT(refusal_of([&] { small_tokenizer(one.first); }), HasSubstr(cat("small.json", one.second)));
}

TEST(TokenizerStages, StripAndSplitAtWhiteSpace) {
  const auto stripped = [](bool left, bool right) {
    const Json stage = {{"type", "Strip"}, {"strip_left", left}, {"strip_right", right}};
    return read_normalizers(stage, "test").at(0)("\u3000 a  b \n");
  };
  EXPECT_EQ(stripped(false, true), "\u3000 a  b");
  EXPECT_EQ(stripped(true, false), "a  b \n");
  EXPECT_EQ(read_pre_tokenizers({{"type", "WhitespaceSplit"}}, "test").at(0)(" a,b\u00A0\tc "),
            (std::vector<std::string>{"a,b", "c"}));
}

}  // namespace
}  // namespace calotype::test
