#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/json.h"

// What commands print.
namespace calotype {

using Table = std::vector<std::vector<std::string>>;

/// Aligned columns, on standard output.
void print_table(const Table& rows);
void print_json(const Json& value);

/// Runs a command and returns its exit status. What it throws is printed on standard error, and with `json`
/// also as
/// {"error": ...} on standard output.
int run_command(bool json, const std::function<int()>& command);

}  // namespace calotype
