#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;

namespace calotype {

/// A regular expression with Unicode's classes. Threads may share one.
class Pattern {
 public:
  enum class Syntax { Regex, Literal };

  /// Throws InputError, naming `source`, if it does not compile.
  Pattern(const std::string& expression, Syntax syntax, std::string source);

  bool may_match_nothing() const;
  /// The matches in UTF-8 text that are not empty, from left to right.
  std::vector<std::string_view> matches(std::string_view text) const;
  std::string replaced(std::string_view text, std::string_view replacement) const;
  std::string replaced(std::string_view text,
                       const std::function<std::string(std::string_view)>& respell) const;
  /// Cuts UTF-8 text after each match. No piece is empty, and together they are the text.
  std::vector<std::string_view> cut_after_matches(std::string_view text) const;
  /// The same, but cuts before each match too.
  std::vector<std::string_view> isolate_matches(std::string_view text) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
  std::string source_;
};

}  // namespace calotype
