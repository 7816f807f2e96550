#include "core/text/cleaning.h"

#include "core/text/entities.h"
#include "core/text/pattern.h"
#include "core/text/unicode.h"

namespace calotype {
namespace {

Pattern cleaning_pattern(const char* expression) {
  return {expression, Pattern::Syntax::Regex, "The cleaning of prompts"};
}

/// Everything but entities.
std::string with_plain_characters(std::string_view line) {
  static const Pattern c1_controls = cleaning_pattern(R"([\x{80}-\x{9f}])");
  static const Pattern ligatures_and_widths = cleaning_pattern(
      R"([\x{132}\x{133}\x{149}\x{1c4}-\x{1cc}\x{1f1}-\x{1f3}\x{fb00}-\x{fb06}\x{3000}\x{ff01}-\x{ffef}])");
  static const Pattern single_quotes = cleaning_pattern(R"([\x{2bc}\x{2018}-\x{201b}])");
  static const Pattern double_quotes = cleaning_pattern(R"([\x{201c}-\x{201f}])");
  static const Pattern terminal_escapes = cleaning_pattern(R"(\e\[[\d;]*[a-zA-Z])");
  static const Pattern controls =
      cleaning_pattern(R"([\x00-\x08\x0b\x0e-\x1f\x7f\x{206a}-\x{206f}\x{feff}\x{fff9}-\x{fffc}])");

  std::string text = c1_controls.replaced(line, [](std::string_view control) {
    return unicode::to_utf8(from_windows_1252(unicode::first_character(control)));
  });
  text = ligatures_and_widths.replaced(text, [](std::string_view character) {
    if (character == "\uFB05") return std::string("\u017Ft");  // the long s stays long
    return unicode::normalized(character, unicode::Form::Nfkc);
  });
  text = double_quotes.replaced(single_quotes.replaced(text, "'"), "\"");
  text = controls.replaced(terminal_escapes.replaced(text, ""), "");
  return unicode::normalized(text, unicode::Form::Nfc);
}

/// One repair can uncover the need for another, so each line is repaired until it stays the same.
std::string repaired_text(std::string_view text) {
  std::string result;
  bool may_be_html = false;  // from the first line with a '<' on, entities are taken to be meant
  while (!text.empty()) {
    std::string line(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(line.size());
    may_be_html = may_be_html || line.find('<') != std::string::npos;
    for (std::string before; line != before;) {
      before = line;
      line = with_plain_characters(may_be_html ? before : decode_clear_entities(before));
    }
    result += line;
  }
  return result;
}

}  // namespace

std::string clean_prompt(std::string_view text) {
  static const Pattern spaces = cleaning_pattern(R"(\s+)");
  unicode::require_utf8(text);
  return unicode::stripped(spaces.replaced(decode_entities(decode_entities(repaired_text(text))), " "));
}

}  // namespace calotype
