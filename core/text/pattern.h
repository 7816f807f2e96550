#pragma once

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

  /// Cuts UTF-8 text before and after each match. No piece is empty, and together they are the text.
  std::vector<std::string_view> isolate_matches(std::string_view text) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
  std::string source_;
};

}  // namespace calotype
