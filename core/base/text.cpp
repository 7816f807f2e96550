#include "core/base/text.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <cmath>
#include <ctime>
#include <iomanip>

namespace calotype {
namespace {

/// Edit distance in which swapping two neighbours counts as one slip.
size_t typing_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const size_t replaced = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replaced});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_ascii(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) result += separator;
    result += parts[i];
  }
  return result;
}

std::string join_some(const std::vector<std::string>& parts, size_t most) {
  if (parts.size() <= most) return join(parts, ", ");
  const std::vector<std::string> shown(parts.begin(), parts.begin() + static_cast<ptrdiff_t>(most));
  return cat(join(shown, ", "), " and ", parts.size() - most, " more");
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; }, '?');
  return result;
}

std::string shell_quoted(const std::string& text) {
  const bool is_plain = !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '/' || letter == '.' || letter == '-' || letter == '_';
  });
  return is_plain ? text : cat("'", join(split(text, '\''), "'\\''"), "'");
}

bool matches_pattern(const std::string& text, const std::string& pattern) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::optional<std::string> closest_match(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr size_t kLongestWord = 100;
  if (word.empty() || word.size() > kLongestWord) return std::nullopt;
  const std::string typed = lower_ascii(word);
  const size_t most_slips = std::max<size_t>(1, typed.size() / 3);
  std::optional<std::string> best;
  size_t best_distance = most_slips + 2;
  for (const std::string& candidate : candidates) {
    const std::string known = lower_ascii(candidate);
    size_t distance = typing_distance(typed, known);
    if (distance > most_slips) {
      // A part of the right word ("batch") or the word with extras ("max_steps") ranks behind any slip.
      const bool overlaps = known.find(typed) != std::string::npos || typed.find(known) != std::string::npos;
      if (!overlaps || std::min(typed.size(), known.size()) < 4) continue;
      distance = most_slips + 1;
    }
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string zero_padded(int64_t value, int digits) {
  return cat(std::setfill('0'), std::setw(digits), value);
}

std::string format_fixed(double value, int decimals) {
  return cat(std::fixed, std::setprecision(decimals), value);
}

std::string format_count(int64_t value) {
  std::string digits = std::to_string(value);
  const int first = value < 0 ? 1 : 0;
  for (int at = static_cast<int>(digits.size()) - 3; at > first; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string counted(int64_t value, std::string_view noun) {
  const char* ending = noun.ends_with('s') ? "es" : "s";
  return cat(format_count(value), " ", noun, value == 1 ? "" : ending);
}

std::string format_bytes(double bytes) {
  constexpr std::array kUnits = {"B", "kB", "MB", "GB", "TB"};
  size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return cat(format_fixed(bytes, unit > 0 && bytes < 99.95 ? 1 : 0), " ", kUnits[unit]);
}

std::string format_duration(double seconds) {
  const int64_t whole = std::llround(std::clamp(seconds, 0.0, 1e12));
  if (whole < 60) return cat(whole, "s");
  if (whole < 3600) return cat(whole / 60, "m ", zero_padded(whole % 60, 2), "s");
  if (whole < 86400) return cat(whole / 3600, "h ", zero_padded(whole / 60 % 60, 2), "m");
  return cat(whole / 86400, "d ", whole / 3600 % 24, "h");
}

std::string format_local_time(double unix_seconds, const char* format) {
  const auto seconds = static_cast<std::time_t>(unix_seconds);
  std::tm parts{};
  localtime_r(&seconds, &parts);
  return cat(std::put_time(&parts, format));
}

double unix_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace calotype
