#pragma once

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace calotype {

/// Joins anything that can be streamed. Numbers ignore the user's locale.
template <class... Parts>
std::string cat(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

std::string_view trim(std::string_view text);
std::string lower_ascii(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// "a, b, c and 4 more".
std::string join_some(const std::vector<std::string>& parts, size_t most);
/// Replaces control characters, so that users' text cannot steer a terminal or break a line of output.
std::string printable(std::string_view text);
/// As a shell would have to be given it, for commands that are shown to be copied.
std::string shell_quoted(const std::string& text);
/// Shell-style match with `*`, `?` and `[...]`.
bool matches_pattern(const std::string& text, const std::string& pattern);

/// The candidate that `word` is most likely a misspelling of, if any is near.
std::optional<std::string> closest_match(std::string_view word, const std::vector<std::string>& candidates);

std::string zero_padded(int64_t value, int digits);  ///< 007
std::string format_fixed(double value, int decimals);
std::string format_count(int64_t value);                    ///< 60,000
std::string counted(int64_t value, std::string_view noun);  ///< 1 step, 2 steps
std::string format_bytes(double bytes);                     ///< 1.5 GB, in powers of 1000
std::string format_duration(double seconds);                ///< 42s, 3m 05s, 2h 10m, 3d 4h
std::string format_local_time(double unix_seconds, const char* format);

/// Seconds since the Unix epoch.
double unix_time();

}  // namespace calotype
