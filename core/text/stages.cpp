#include "core/text/stages.h"

#include <array>
#include <map>
#include <optional>

#include "core/base/text.h"
#include "core/text/character_map.h"
#include "core/text/pattern.h"
#include "core/text/unicode.h"

namespace calotype {
namespace {

constexpr size_t kLongestSequence = 64;
/// What the ByteLevel stage splits by when it has `use_regex`: GPT-2's rule, which files do not spell out.
constexpr const char* kByteLevelWords =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

/// GPT-2's visible character for each byte: itself where Latin-1 prints it, else the next from U+0100 on.
std::array<std::string, 256> byte_alphabet() {
  std::array<std::string, 256> alphabet;
  char32_t spare = 0x100;
  for (char32_t byte = 0; byte < alphabet.size(); ++byte) {
    const bool prints = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
    alphabet[byte] = unicode::to_utf8(prints ? byte : spare++);
  }
  return alphabet;
}

Pattern stage_pattern(const PublishedConfig& config, const std::string& source) {
  const PublishedConfig spelling = config.section("pattern");
  const bool is_literal = spelling.has("String");
  return {spelling.text(is_literal ? "String" : "Regex"),
          is_literal ? Pattern::Syntax::Literal : Pattern::Syntax::Regex, source + ": pattern"};
}

Normalizer replace_stage(const PublishedConfig& config, const std::string& source) {
  const Pattern pattern = stage_pattern(config, source);
  if (pattern.may_match_nothing()) config.refuse("pattern", "one that matches at least a character");
  if (config.text("content").size() > kLongestReplacement)
    config.refuse("content", cat("at most ", kLongestReplacement, " bytes"));
  return [pattern, content = config.text("content")](std::string_view text) {
    return pattern.replaced(text, content);
  };
}

Normalizer strip_stage(const PublishedConfig& config, const std::string& source) {
  std::vector<std::string> ends = {"(?!)"};
  if (config.flag("strip_left", true)) ends.emplace_back(R"(\A\p{White_Space}+)");
  if (config.flag("strip_right", true)) ends.emplace_back(R"((?<!\p{White_Space})\p{White_Space}++\z)");
  return [spaces = Pattern(join(ends, "|"), Pattern::Syntax::Regex, source)](std::string_view text) {
    return spaces.replaced(text, "");
  };
}

PreTokenizer whitespace_stage(const std::string& source) {
  return [word = Pattern(R"(\P{White_Space}+)", Pattern::Syntax::Regex, source)](std::string_view text) {
    const auto words = word.matches(text);
    return std::vector<std::string>(words.begin(), words.end());
  };
}

PreTokenizer split_stage(const PublishedConfig& config, const std::string& source) {
  const bool isolates = config.choice("behavior", {"Isolated", "MergedWithPrevious"}) == "Isolated";
  if (!isolates && config.flag("invert", false)) config.refuse("invert", "false");  // else it changes nothing
  return [isolates, pattern = stage_pattern(config, source)](std::string_view text) {
    const auto pieces = isolates ? pattern.isolate_matches(text) : pattern.cut_after_matches(text);
    return std::vector<std::string>(pieces.begin(), pieces.end());
  };
}

/// SentencePiece's convention: a visible mark stands for the space, and starts each word.
PreTokenizer metaspace_stage(const PublishedConfig& config) {
  const std::string mark = config.text("replacement");
  if (mark.empty() || unicode::first_character_size(mark) != mark.size())
    config.refuse("replacement", "one character");
  const bool prepends = config.choice("prepend_scheme", {"always", "never"}) == "always" &&
                        config.flag("add_prefix_space", true);  // the older spelling
  return [mark, prepends, splits = config.flag("split", true)](std::string_view text) {
    std::vector<std::string> words;
    while (const size_t size = unicode::first_character_size(text)) {
      const std::string_view character = text.front() == ' ' ? std::string_view(mark) : text.substr(0, size);
      const bool is_mark = character == mark;
      if (words.empty() || (splits && is_mark)) words.push_back(prepends && !is_mark ? mark : "");
      words.back() += character;
      text.remove_prefix(size);
    }
    return words;
  };
}

PreTokenizer byte_level_stage(const PublishedConfig& config, const std::string& source) {
  const bool adds_space = config.flag("add_prefix_space", true);
  std::optional<Pattern> words;
  if (config.flag("use_regex", true)) words.emplace(kByteLevelWords, Pattern::Syntax::Regex, source);
  return [adds_space, words, alphabet = byte_alphabet()](std::string_view piece) {
    const std::string text = std::string(adds_space && !piece.starts_with(' ') ? " " : "").append(piece);
    std::vector<std::string> spelt;
    for (const std::string_view word :
         words ? words->isolate_matches(text) : std::vector<std::string_view>{text}) {
      std::string& letters = spelt.emplace_back();
      for (const char byte : word) letters += alphabet[static_cast<unsigned char>(byte)];
    }
    return spelt;
  };
}

/// Flattens nested Sequences, whose members are listed under `list`, and has `read` interpret the rest.
template <class Stage, class Reader>
std::vector<Stage> read_stages(const Json& stage, const std::string& source, const std::string& list,
                               const Reader& read) {
  if (stage.is_null()) return {};
  const PublishedConfig config(stage, source);
  if (config.text("type") != "Sequence") return {read(config, source)};
  std::vector<Stage> stages;
  for (size_t index = 0; index < config.length(list, kLongestSequence); ++index) {
    for (Stage& member :
         read_stages<Stage>(stage[list][index], cat(source, ": ", list, "[", index, "]"), list, read))
      stages.push_back(std::move(member));
  }
  return stages;
}

Normalizer read_normalizer(const PublishedConfig& config, const std::string& source) {
  const std::string type =
      config.choice("type", {"NFC", "NFD", "NFKC", "NFKD", "Replace", "Precompiled", "Strip"});
  if (type == "Precompiled")
    return [map = CharacterMap(config)](std::string_view text) { return map.apply(text); };
  if (type == "Strip") return strip_stage(config, source);
  if (type == "Replace") return replace_stage(config, source);
  using unicode::Form;
  const std::map<std::string, Form> forms = {
      {"NFC", Form::Nfc}, {"NFD", Form::Nfd}, {"NFKC", Form::Nfkc}, {"NFKD", Form::Nfkd}};
  const Form form = forms.at(type);
  return [form](std::string_view text) { return unicode::normalized(text, form); };
}

PreTokenizer read_pre_tokenizer(const PublishedConfig& config, const std::string& source) {
  const std::string type = config.choice("type", {"Split", "ByteLevel", "Metaspace", "WhitespaceSplit"});
  if (type == "WhitespaceSplit") return whitespace_stage(source);
  if (type == "Metaspace") return metaspace_stage(config);
  return type == "Split" ? split_stage(config, source) : byte_level_stage(config, source);
}

}  // namespace

std::vector<Normalizer> read_normalizers(const Json& stage, const std::string& source) {
  return read_stages<Normalizer>(stage, source, "normalizers", read_normalizer);
}

std::vector<PreTokenizer> read_pre_tokenizers(const Json& stage, const std::string& source) {
  return read_stages<PreTokenizer>(stage, source, "pretokenizers", read_pre_tokenizer);
}

TokenTemplate read_token_template(const Json& stage, const std::string& source) {
  if (stage.is_null()) return {};
  const PublishedConfig config(stage, source);
  if (config.choice("type", {"ByteLevel", "TemplateProcessing"}) == "ByteLevel")
    return {};  // it adds no tokens
  TokenTemplate result;
  int texts = 0;
  for (size_t index = 0; index < config.length("single", kLongestSequence); ++index) {
    const PublishedConfig item(stage["single"][index], cat(source, ": single[", index, "]"));
    if (item.has("Sequence")) {
      item.section("Sequence").choice("id", {"A"});
      ++texts;
      continue;
    }
    const PublishedConfig token =
        config.section("special_tokens").section(item.section("SpecialToken").text("id"));
    const size_t count = token.length("ids", kLongestSequence);
    if (count == 0) token.refuse("ids", "a list of ids");
    for (size_t place = 0; place < count; ++place)
      (texts == 0 ? result.before : result.after)
          .push_back(token.entry("ids", place).size("ids", 0, kLargestTokenId));
  }
  if (texts != 1) config.refuse("single", "a list with one Sequence");
  return result;
}

}  // namespace calotype
