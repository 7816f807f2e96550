#include "core/hub/settings.h"

#include <algorithm>
#include <cstdlib>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/paths.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr size_t kLongestToken = 16384;

std::optional<std::string> first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (auto value = environment(name)) return value;
  }
  return std::nullopt;
}

/// Replaces $NAME and ${NAME} where the variable is set.
std::string expand_variables(std::string text) {
  constexpr const char* kNameLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  for (size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at)) {
    const size_t braces = text.compare(at, 2, "${") == 0 ? 1 : 0;
    const size_t begin = at + 1 + braces;
    const size_t end = std::min(text.find_first_not_of(kNameLetters, begin), text.size());
    const auto value = environment(text.substr(begin, end - begin).c_str());
    const bool replaces = value && (braces == 0 || text.compare(end, 1, "}") == 0);
    if (replaces) text.replace(at, end + braces - at, *value);
    at += replaces ? value->size() : 1;
  }
  return text;
}

fs::path path_variable(std::initializer_list<const char*> names, const fs::path& fallback) {
  const auto value = first_variable(names);
  return value ? resolve_path(expand_variables(*value)) : fallback;
}

bool is_switched_on(const char* name) {
  const std::string value = lower_ascii(environment(name).value_or(""));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

long seconds_variable(const char* name, long fallback) {
  constexpr long kDay = 86400;
  const long seconds = std::strtol(environment(name).value_or("").c_str(), nullptr, 10);
  return seconds > 0 ? std::min(seconds, kDay) : fallback;
}

std::string find_token(const fs::path& home) {
  if (is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return "";
  std::optional<std::string> text = first_variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  const fs::path file = path_variable({"HF_TOKEN_PATH"}, home / "token");
  const std::string source = text ? "HF_TOKEN" : file.string();
  try {
    if (!text) text = read_file(file, kLongestToken);
  } catch (const IoError&) {
    return "";  // public models need none
  }
  const std::string_view token = trim(*text);
  if (std::ranges::any_of(token, [](unsigned char letter) { return letter <= ' ' || letter > '~'; })) {
    throw InputError(cat("the token in ", source, " has a space, a line break or an accent. Copy it again."));
  }
  return std::string(token);
}

}  // namespace

HubSettings HubSettings::from_environment() {
  const fs::path home =
      path_variable({"HF_HOME"}, path_variable({"XDG_CACHE_HOME"}, home_folder() / ".cache") / "huggingface");
  std::string endpoint(trim(environment("HF_ENDPOINT").value_or("https://huggingface.co")));
  while (endpoint.ends_with('/')) endpoint.pop_back();
  if (!endpoint.starts_with("https://") && !endpoint.starts_with("http://")) {
    throw InputError("HF_ENDPOINT must be an address that starts with https:// or http://.");
  }
  return {.cache = path_variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home / "hub"),
          .endpoint = endpoint,
          .token = find_token(home),
          .offline = is_switched_on("HF_HUB_OFFLINE") || is_switched_on("TRANSFORMERS_OFFLINE"),
          .question_timeout = seconds_variable("HF_HUB_ETAG_TIMEOUT", 10),
          .download_timeout = seconds_variable("HF_HUB_DOWNLOAD_TIMEOUT", 30)};
}

}  // namespace calotype
