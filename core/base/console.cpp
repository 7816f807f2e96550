#include "core/base/console.h"

#include <algorithm>
#include <iostream>

#include "core/base/text.h"

namespace calotype {
namespace {

size_t character_count(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void print_table(const Table& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], character_count(row[column]));
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      line += printable(row[column]) + std::string(widths[column] - character_count(row[column]) + 2, ' ');
    }
    std::cout << line.substr(0, line.find_last_not_of(' ') + 1) << "\n";
  }
}

void print_json(const Json& value) {
  std::cout << to_json_text(value, 2) << "\n";
}

int run_command(bool json, const std::function<int()>& command) {
  try {
    const int status = command();
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output.");
    return status;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << "\n";
    if (json) print_json({{"error", error.what()}});
    return dynamic_cast<const InputError*>(&error) != nullptr ? kExitBadInput : kExitFailure;
  }
}

}  // namespace calotype
