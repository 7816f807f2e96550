#include "core/run/run_folder.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <random>
#include <set>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/json.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/run/status.h"

namespace calotype {
namespace {

constexpr std::string_view kStepPrefix = "step-";

fs::path run_links() {
  return user_data_folder() / "elsewhere";
}

std::string folder_name_from(const std::string& name) {
  std::string slug;
  for (const char letter : lower_ascii(name.substr(0, 60))) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      slug += letter;
    } else if (!slug.empty() && !slug.ends_with('-')) {
      slug += '-';
    }
  }
  if (slug.ends_with('-')) slug.pop_back();
  return slug.empty() ? "run" : slug;
}

/// By the NAME that `calotype runs` shows.
std::optional<fs::path> run_called(const std::string& name) {
  std::vector<std::string> folders;
  for (const RunStatus& status : list_runs()) {
    if (status.name == name) folders.push_back(status.path);
  }
  if (folders.empty()) return std::nullopt;
  if (folders.size() == 1) return folders.front();
  throw InputError(cat(folders.size(), " runs are called '", printable(name),
                       "'. Give the folder of one: ", printable(join_some(folders, 5))));
}

}  // namespace

fs::path find_model(const std::string& typed) {
  fs::path path = resolve_path(typed);
  const RunFolder named(resolve_path(typed, runs_home()));
  std::error_code unreadable;
  if (fs::exists(path, unreadable)) return path;
  return named.is_run() ? named.path() : run_called(typed).value_or(path);
}

RunFolder RunFolder::find(const std::string& typed) {
  if (RunFolder run(find_model(typed)); run.is_run()) return run;
  throw InputError(
      cat(printable(typed), " is not a run folder: it has no run.json. `calotype runs` lists the runs."));
}

bool RunFolder::is_run() const {
  std::error_code unreadable;
  return fs::is_regular_file(identity_file(), unreadable);
}

RunIdentity RunFolder::identity() const {
  const Json json = read_json_file(identity_file());
  try {
    check_format_version(json.at("format_version"), identity_file());
    return {json.at("id"), json.at("created"), json.at("host")};
  } catch (const Json::exception&) {
    throw InputError(
        cat(identity_file().string(), " does not describe a Calotype run. Choose another folder."));
  }
}

void RunFolder::write_identity() const {
  std::random_device entropy;
  const Json json = {{"format_version", kRunFormatVersion},
                     {"id", to_hex(hash_number(entropy(), entropy()))},
                     {"created", unix_time()},
                     {"host", host_name()},
                     {"versions", {{"calotype", kVersion}}}};
  write_file_atomically(identity_file(), to_json_text(json, 2) + "\n");
}

void check_format_version(int64_t version, const fs::path& file) {
  if (version <= kRunFormatVersion) return;
  throw InputError(cat(file.string(), " has format version ", version, ", but Calotype ", kVersion,
                       " reads up to ", kRunFormatVersion, ". Use a newer Calotype."));
}

std::string step_folder_name(int64_t step) {
  return cat(kStepPrefix, zero_padded(step, 8));
}

std::vector<int64_t> steps_in(const fs::path& parent) {
  std::vector<int64_t> steps;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(parent, absent)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with(kStepPrefix)) continue;
    int64_t step = 0;
    std::from_chars(name.data() + kStepPrefix.size(), name.data() + name.size(), step);
    if (name == step_folder_name(step)) steps.push_back(step);
  }
  std::ranges::sort(steps);
  return steps;
}

fs::path runs_home() {
  return user_data_folder() / "runs";
}

fs::path new_run_path(const std::string& name) {
  create_folders(runs_home());
  const std::string stem = cat(folder_name_from(name), format_local_time(unix_time(), "-%Y%m%d-%H%M%S"));
  for (int copy = 1;; ++copy) {
    fs::path path = runs_home() / (copy == 1 ? stem : cat(stem, "-", copy));
    std::error_code code;
    if (fs::create_directory(path, code)) return path;
    if (code) throw IoError("create the folder", path, code.value());
  }
}

void remember_run(const RunFolder& run) {
  if (run.path().parent_path() == runs_home()) return;
  std::error_code ignored;
  fs::create_directories(run_links(), ignored);
  fs::create_directory_symlink(run.path(), run_links() / to_hex(hash_bytes(run.path().string())), ignored);
}

std::vector<RunFolder> known_runs() {
  std::vector<RunFolder> runs;
  std::set<fs::path> seen;
  std::error_code absent;
  const auto add = [&](const fs::path& path) {
    RunFolder run(path);
    if (run.is_run() && seen.insert(fs::canonical(path, absent)).second) runs.push_back(std::move(run));
  };
  for (const auto& entry : fs::directory_iterator(runs_home(), absent)) add(entry.path());
  for (const auto& entry : fs::directory_iterator(run_links(), absent))
    add(fs::read_symlink(entry.path(), absent));
  return runs;
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace calotype
