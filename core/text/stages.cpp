#include "core/text/stages.h"

#include <array>
#include <map>
#include <optional>

#include "core/base/text.h"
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

PreTokenizer split_stage(const PublishedConfig& config, const std::string& source) {
  config.choice("behavior", {"Isolated"});  // for which `invert` changes nothing
  const PublishedConfig spelling = config.section("pattern");
  const bool is_literal = spelling.has("String");
  const Pattern pattern(spelling.text(is_literal ? "String" : "Regex"),
                        is_literal ? Pattern::Syntax::Literal : Pattern::Syntax::Regex, source + ": pattern");
  return [pattern](std::string_view text) {
    const auto pieces = pattern.isolate_matches(text);
    return std::vector<std::string>(pieces.begin(), pieces.end());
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

Normalizer read_normalizer(const PublishedConfig& config, const std::string& /*source*/) {
  using unicode::Form;
  const std::map<std::string, Form> forms = {
      {"NFC", Form::Nfc}, {"NFD", Form::Nfd}, {"NFKC", Form::Nfkc}, {"NFKD", Form::Nfkd}};
  const Form form = forms.at(config.choice("type", {"NFC", "NFD", "NFKC", "NFKD"}));
  return [form](std::string_view text) { return unicode::normalized(text, form); };
}

PreTokenizer read_pre_tokenizer(const PublishedConfig& config, const std::string& source) {
  return config.choice("type", {"Split", "ByteLevel"}) == "Split" ? split_stage(config, source)
                                                                  : byte_level_stage(config, source);
}

}  // namespace

std::vector<Normalizer> read_normalizers(const Json& stage, const std::string& source) {
  return read_stages<Normalizer>(stage, source, "normalizers", read_normalizer);
}

std::vector<PreTokenizer> read_pre_tokenizers(const Json& stage, const std::string& source) {
  return read_stages<PreTokenizer>(stage, source, "pretokenizers", read_pre_tokenizer);
}

}  // namespace calotype
