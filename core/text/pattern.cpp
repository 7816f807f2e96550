#include "core/text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

std::string pcre2_message(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

/// The files are written for Oniguruma, whose \s is Unicode's White_Space. PCRE2's also takes U+180E.
std::string with_unicode_spaces(std::string_view expression) {
  std::string result;
  while (!expression.empty()) {
    const std::string_view atom = expression.substr(0, expression.front() == '\\' ? 2 : 1);
    result += atom == R"(\s)" ? R"(\p{White_Space})" : atom == R"(\S)" ? R"(\P{White_Space})" : atom;
    expression.remove_prefix(atom.size());
  }
  return result;
}

/// Removes from `text` what lies before `place`, and returns it.
std::string_view take_up_to(std::string_view& text, std::string_view::const_iterator place) {
  const std::string_view taken = text.substr(0, place - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

Pattern::Pattern(const std::string& expression, Syntax syntax, std::string source)
    : source_(std::move(source)) {
  const bool is_literal = syntax == Syntax::Literal;
  const std::string spelling = is_literal ? expression : with_unicode_spaces(expression);
  const uint32_t options = PCRE2_UTF | (is_literal ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C);
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(spelling.data()), spelling.size(), options, &error,
                            &offset, nullptr),
              pcre2_code_free);
  if (!code_) throw InputError(cat(source_, " is no regular expression: ", pcre2_message(error), "."));
}

bool Pattern::may_match_nothing() const {
  uint32_t may = 0;
  pcre2_pattern_info(code_.get(), PCRE2_INFO_MATCHEMPTY, &may);
  return may != 0;
}

std::vector<std::string_view> Pattern::matches(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create_from_pattern(code_.get(), nullptr), pcre2_match_data_free);
  if (!match) throw std::bad_alloc();
  std::vector<std::string_view> found;
  size_t done = 0;
  while (done < text.size()) {
    // Checking the UTF-8 again for every match would take quadratic time.
    const int result = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), done,
                                   PCRE2_NOTEMPTY | PCRE2_NO_UTF_CHECK, match.get(), nullptr);
    if (result == PCRE2_ERROR_NOMATCH) break;
    if (result < 0) throw InputError(cat(source_, " cannot split this text: ", pcre2_message(result), "."));
    const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(match.get());
    found.push_back(text.substr(bounds[0], bounds[1] - bounds[0]));
    done = bounds[1];
  }
  return found;
}

std::string Pattern::replaced(std::string_view text, std::string_view replacement) const {
  return replaced(text, [&](std::string_view /*match*/) { return std::string(replacement); });
}

std::string Pattern::replaced(std::string_view text,
                              const std::function<std::string(std::string_view)>& respell) const {
  std::string result;
  for (const std::string_view match : matches(text)) {
    result.append(take_up_to(text, match.begin())).append(respell(match));
    text.remove_prefix(match.size());
  }
  return result.append(text);
}

std::vector<std::string_view> Pattern::cut_after_matches(std::string_view text) const {
  std::vector<std::string_view> pieces;
  for (const std::string_view match : matches(text)) pieces.push_back(take_up_to(text, match.end()));
  if (!text.empty()) pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> Pattern::isolate_matches(std::string_view text) const {
  std::vector<std::string_view> pieces;
  for (const std::string_view match : matches(text)) {
    if (match.data() != text.data()) pieces.push_back(take_up_to(text, match.begin()));
    pieces.push_back(match);
    text.remove_prefix(match.size());
  }
  if (!text.empty()) pieces.push_back(text);
  return pieces;
}

}  // namespace calotype
