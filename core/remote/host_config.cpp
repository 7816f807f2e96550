#include "core/remote/host_config.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/data_config.h"
#include "core/config/yaml_text.h"
#include "core/run/run_folder.h"

namespace calotype {
namespace {

using PathChange = std::function<std::string(const fs::path&)>;

Json with_paths_changed(const Field& field, Json value, const PathChange& change) {
  if (value.is_array()) {
    for (Json& item : value) item = with_paths_changed(field, item, change);
  } else if (value.is_object()) {
    for (const Field& member : field.members) {
      if (value.contains(member.key))
        value[member.key] = with_paths_changed(member, value[member.key], change);
    }
  } else if (field.type == FieldType::Path && value.is_string() &&
             value.get<std::string>().starts_with('/')) {
    value = change(value.get<std::string>());  // hub names and keywords are not absolute
  }
  return value;
}

std::string from_home(const fs::path& path) {
  const std::string home = resolve_path("~").string() + "/";
  return path.string().starts_with(home) ? "~/" + path.string().substr(home.size()) : path.string();
}

/// The same at every launch, so that the next one finds the copy. The original's own name is kept below it,
/// since names such as `train` and `10_fox` mean something.
fs::path folder_of_copy(const Session& session, const fs::path& original) {
  return session.folder() / "data" / to_hex(hash_bytes(cat(host_name(), ":", original.string())));
}

/// Each with the key that names it.
std::vector<std::pair<std::string, fs::path>> datasets_of(const Settings& settings) {
  std::vector<std::pair<std::string, fs::path>> datasets;
  for (const std::string& key : dataset_keys()) {
    with_paths_changed(*settings.schema().find(key), settings.get(key), [&](const fs::path& path) {
      return datasets.emplace_back(key, path).second.string();
    });
  }
  return datasets;
}

bool is_idx_file(const fs::path& path) {
  return matches_pattern(path.filename(), "*idx[0-9]*");
}

/// rsync splits its -e at spaces, and has its own way of quoting.
std::string rsync_transport(const Host& host) {
  std::vector<std::string> words;
  for (const std::string& word : ssh_command(host))
    words.push_back(cat("'", join(split(word, '\''), "''"), "'"));
  return join(words, " ");
}

std::string rsync_destination(const Host& host, const fs::path& folder) {
  std::string machine = host.destination();
  if (machine.find(':') != std::string::npos) machine.insert(machine.rfind('@') + 1, "[").append("]");
  return cat(machine, ":", folder.string(), "/");
}

void copy_dataset(Session& session, const fs::path& original) {
  const Host& host = session.host();
  const fs::path folder = folder_of_copy(session, original);
  session.put(folder / ".origin", cat(host_name(), ":", original.string(), "\n"));
  // --protect-args keeps paths out of the login shell's sight. Times are kept, as the trainer's cache goes by
  // them; links that leave the dataset are replaced by what they name.
  std::vector<std::string> command = {
      "rsync", "--recursive",        "--times", "--protect-args", "--partial-dir=.partial-copy",
      "-e",    rsync_transport(host)};
  if (::isatty(STDERR_FILENO) != 0) command.emplace_back("--info=progress2");
  if (fs::is_directory(original)) {
    command.insert(command.end(),
                   {"--delete", "--links", "--copy-unsafe-links", "--", original.string() + "/",
                    rsync_destination(host, folder / original.filename())});
  } else {
    command.insert(command.end(), {"--copy-links", "--", original.string()});
    for (const auto& beside : fs::directory_iterator(original.parent_path())) {
      const bool is_labels = is_idx_file(beside) && matches_pattern(beside.path().filename(), "*labels*");
      if (is_idx_file(original) && is_labels) command.push_back(beside.path());
    }
    command.push_back(rsync_destination(host, folder));
  }
  std::cerr << "Copying " << printable(original.string()) << " to " << host.name << "\n";
  const Capture errors;
  if (Tool(command, {.output = STDERR_FILENO, .errors = errors.descriptor()}).wait() == 0) return;
  throw std::runtime_error(cat("cannot copy ", printable(original.string()), " to ", host.name,
                               ". Both machines need rsync; the next try goes on where this one ended.\n",
                               trim(errors.text())));
}

}  // namespace

const std::vector<std::string>& dataset_keys() {
  static const std::vector<std::string> keys = {"data.path", "data.masks", "data.references", "data.sources"};
  return keys;
}

Catalog catalog_of(Session& session, const Catalog& catalog) {
  return {catalog.families, [&session, &catalog](const fs::path& model) {
            const Json answer = session.ask({{"do", "identify"}, {"model", from_home(model)}});
            const std::string family = answer.value("family", "");
            if (catalog.find(family) != nullptr) return family;
            throw InputError(cat("on ", session.host().name, ", ",
                                 answer.value("refusal", "it is of a family that this Calotype lacks")));
          }};
}

std::string config_for_host(const Settings& settings, const Session& session, bool copies_data) {
  const PathChange to_copy = [&](const fs::path& path) {
    return (folder_of_copy(session, path) / path.filename()).string();
  };
  std::string text;
  for (const Section& section : settings.schema().sections) {
    std::string lines;
    for (const Field* field : settings.schema().fields_of(section.name)) {
      // The name defaults to the config file's, which is another there.
      if (!settings.was_given(field->key) && field->key != "train.name") continue;
      const bool is_copied = copies_data && std::ranges::count(dataset_keys(), field->key) > 0;
      const Json value =
          with_paths_changed(*field, settings.get(field->key), is_copied ? to_copy : from_home);
      lines += cat("  ", field->name(), ": ", to_yaml_value(value), "\n");
    }
    if (!lines.empty()) text += cat(section.name, ":\n", lines);
  }
  return text;
}

void check_on_host(Session& session, const Settings& settings, const std::string& config,
                   const std::vector<std::string>& excused) {
  const std::string& host = session.host().name;
  const Json answer = session.ask({{"do", "check"}, {"config", config}});
  std::vector<Problem> problems;
  for (const Json& message : answer.at("problems")) problems.push_back({{"on " + host}, "", message});
  for (const Json& missing : answer.at("missing")) {
    const std::string key = missing.at("key");
    if (std::ranges::count(excused, key) > 0) continue;
    const bool is_data = std::ranges::count(dataset_keys(), key) > 0;
    problems.push_back(settings.problem(
        key, cat("names ", printable(to_yaml_value(missing.at("value"))), ", which does not exist on ", host,
                 ". Give its path there", is_data ? ", or send this machine's with --copy-data" : "")));
  }
  throw_problems(problems);
}

void check_data_can_be_copied(const Settings& settings) {
  for (const auto& [key, path] : datasets_of(settings)) {
    const std::string names = cat("names ", printable(path.string()));
    if (!fs::exists(path))
      settings.refuse(
          key, names + ", which is no file or folder here, so --copy-data cannot send it. Name a folder");
    const std::string extension = lower_ascii(path.extension().string());
    if (!fs::is_directory(path) && (extension.starts_with(".json") || extension.ends_with("sv"))) {
      settings.refuse(key, names +
                               ", a list whose pictures may lie anywhere, so --copy-data cannot send it. "
                               "Name a folder that holds them and a metadata.jsonl, or copy them yourself");
    }
  }
}

void copy_data(Session& session, const Settings& settings) {
  for (const auto& [key, path] : datasets_of(settings)) copy_dataset(session, path);
}

}  // namespace calotype
