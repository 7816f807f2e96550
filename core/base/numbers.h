#pragma once

#include <charconv>
#include <cmath>
#include <memory>
#include <optional>
#include <string_view>

namespace calotype {

/// The finite number that all of the text spells, whatever the locale.
template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const char* end = std::to_address(text.end());
  const auto parsed = std::from_chars(std::to_address(text.begin()), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(static_cast<double>(number)))
    return std::nullopt;
  return number;
}

}  // namespace calotype
