#include "core/base/json.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr int kDeepestJson = 200;

/// Copying and printing a value recurse, so depth is bounded before parsing.
bool nests_too_deeply(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (letter == '\\') ++at;
    } else if (letter == '[' || letter == '{') {
      if (++depth > kDeepestJson) return true;
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
  return false;
}

}  // namespace

std::string to_json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text, const std::string& source) {
  if (nests_too_deeply(text))
    throw InputError(cat(source, ": JSON nests over ", kDeepestJson, " levels deep"));
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();  // "[json.exception.parse_error.101] parse error at..."
    throw InputError(
        cat(source, " is not valid JSON: ", printable(reason.substr(reason.find(' ') + 1, 200))));
  }
}

Json read_json_file(const std::filesystem::path& path) {
  try {
    return parse_json(read_file(path), path.string());
  } catch (const IoError& error) {
    throw InputError(error.what());
  }
}

}  // namespace calotype
