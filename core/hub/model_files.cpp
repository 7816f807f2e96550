#include "core/hub/model_files.h"

#include <algorithm>
#include <iostream>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/values.h"
#include "core/formats/weights.h"
#include "core/hub/pending_downloads.h"
#include "core/hub/repository.h"

namespace calotype {
namespace {

struct HubName {
  std::string typed;
  std::string repository;  ///< owner/name
  fs::path path;           ///< of a file or folder in it; empty for its top
  std::string revision;
};

HubName parse_hub_name(const std::string& typed) {
  const std::vector<std::string> halves = split(typed, '@');
  const std::vector<std::string> parts = split(halves[0], '/');
  return {.typed = typed,
          .repository = cat(parts[0], "/", parts[1]),
          .path = join({parts.begin() + 2, parts.end()}, "/"),
          .revision = halves.size() > 1 ? halves[1] : "main"};
}

/// Decides which files of a listing make up a model, and asks for each. The same choice is made among the
/// server's files and among the cache's.
class ModelGatherer {
 public:
  /// `obtain` makes sure of a listed file and returns its place.
  ModelGatherer(const HubName& name, const FetchOptions& options, const HubListing& listing,
                std::function<fs::path(const std::string&)> obtain)
      : name_(name), options_(options), listing_(listing), obtain_(std::move(obtain)) {}

  void gather() const {
    if (is_listed(name_.path / kPipelineIndex)) {
      gather_pipeline();
      return;
    }
    const bool names_file = is_listed(name_.path);
    const std::optional<fs::path> weights = names_file ? name_.path : weights_in(name_.path);
    if (weights) gather_weights(*weights);
    bool has_any = weights.has_value();
    for (const std::string& part : options_.parts) {
      const fs::path place = (names_file ? name_.path.parent_path() : name_.path) / part;
      const std::optional<fs::path> found = is_listed(place) ? place : weights_in(place);
      if (found) gather_weights(*found);
      has_any = has_any || found;
    }
    if (!has_any) refuse();
  }

 private:
  bool is_listed(const fs::path& path) const {
    return std::ranges::find(listing_.files, path.string()) != listing_.files.end();
  }

  std::vector<std::string> names_in(const fs::path& folder) const {
    std::vector<std::string> names;
    for (const fs::path file : listing_.files) {
      if (file.parent_path() == folder) names.push_back(file.filename());
    }
    return names;
  }

  std::optional<fs::path> weights_in(const fs::path& folder) const {
    const auto chosen = choose_weights_file(names_in(folder), options_.variant);
    return chosen ? std::optional(folder / *chosen) : std::nullopt;
  }

  void gather_pipeline() const {
    const Json index = read_json_file(obtain_(name_.path / kPipelineIndex));
    for (const auto& [component, kind] : index.items()) {
      const bool is_wanted =
          options_.components.empty() || std::ranges::count(options_.components, component) > 0;
      if (!is_wanted || !kind.is_array() || kind.empty() || kind[0].is_null()) continue;
      const fs::path folder = name_.path / component;
      if (component == "scheduler") {
        if (is_listed(folder / "scheduler_config.json")) obtain_(folder / "scheduler_config.json");
      } else if (const auto weights = weights_in(folder)) {
        gather_weights(*weights);
      } else if (is_listed(folder / "tokenizer.json")) {
        obtain_(folder / "tokenizer.json");
      } else {
        throw InputError(cat(name_.typed, " lacks the files of its ", printable(component), "."));
      }
    }
  }

  /// The config comes first, so a snapshot that has the weights has it too.
  void gather_weights(const fs::path& file) const {
    const fs::path folder = file.parent_path();
    if (is_listed(folder / "config.json")) obtain_(folder / "config.json");
    const fs::path local = obtain_(file);
    if (!is_shard_index(file.filename().string())) return;
    for (const std::string& shard : shard_names(local)) {
      if (!is_listed(folder / shard)) throw InputError(cat(name_.typed, " lacks its shard ", shard, "."));
      obtain_(folder / shard);
    }
  }

  [[noreturn]] void refuse() const {
    const std::vector<std::string> names = names_in(name_.path);
    if (!names.empty()) throw InputError(cat(name_.typed, " ", why_no_weights(names)));
    throw InputError(cat(name_.repository, " has no file or folder '", name_.path.string(), "'. It has ",
                         listing_.files.empty() ? "no files" : join_some(listing_.files, 12), "."));
  }

  const HubName& name_;
  const FetchOptions& options_;
  const HubListing& listing_;
  std::function<fs::path(const std::string&)> obtain_;
};

fs::path place_in_snapshot(const HubCache& cache, const std::string& commit, const HubName& name) {
  return name.path.empty() ? cache.snapshot(commit) : cache.snapshot(commit) / name.path;
}

/// The model's place, if the cache has its weights whole.
std::optional<fs::path> cached_model(const HubCache& cache, const HubName& name,
                                     const FetchOptions& options) {
  const std::optional<std::string> commit = cache.commit_of(name.revision);
  if (!commit) return std::nullopt;
  try {
    const HubListing listing = {.commit = *commit, .files = cache.files_of(*commit)};
    ModelGatherer(name, options, listing, [&](const std::string& file) {
      return cache.snapshot(*commit) / file;
    }).gather();
  } catch (const InputError&) {
    return std::nullopt;
  }
  return place_in_snapshot(cache, *commit, name);
}

fs::path hub_model(const HubName& name, const FetchOptions& options) {
  const HubSettings settings = HubSettings::from_environment();
  const HubCache cache(settings.cache, name.repository);
  const std::optional<fs::path> cached = cached_model(cache, name, options);
  if (settings.offline) {
    if (cached) return *cached;
    throw InputError(cat(name.typed, " is neither a file or folder here, nor whole in ",
                         settings.cache.string(),
                         ", and offline mode forbids downloading it. Unset HF_HUB_OFFLINE and "
                         "TRANSFORMERS_OFFLINE, or copy the cache from a machine that has it."));
  }

  const HubRepository repository(name.repository, settings, options);
  HubListing listing;
  try {
    listing = repository.list(name.revision, /*patient=*/!cached);
  } catch (const FetchCancelled&) {
    throw;
  } catch (const std::runtime_error&) {  // no network, or no longer any access
    if (!cached) throw;
    return *cached;
  }
  ModelGatherer(name, options, listing, [&](const std::string& file) {
    repository.fetch(listing.commit, file);
    return cache.snapshot(listing.commit) / file;
  }).gather();
  cache.remember(name.revision,
                 listing.commit);  // only now, so that an older snapshot serves until this is whole
  return place_in_snapshot(cache, listing.commit, name);
}

}  // namespace

fs::path model_files(const std::string& path_or_name, const FetchOptions& options) {
  fs::path local = resolve_path(path_or_name);
  std::error_code unreadable;
  if (!path_or_name.empty() && fs::exists(local, unreadable)) return local;
  if (!looks_like_hub_name(path_or_name)) {
    throw InputError(cat("'", printable(path_or_name),
                         "' is not a file or folder, nor a hub name of the form ",
                         "owner/name[/sub/path][@revision]."));
  }
  try {
    return hub_model(parse_hub_name(path_or_name), options);
  } catch (const HubUnreachable& error) {
    throw HubUnreachable(
        cat("cannot fetch ", path_or_name, " from ", error.what(),
            ". What has arrived is kept, so try again; or set HF_ENDPOINT to a mirror, or name a "
            "local copy of the model."));
  }
}

bool is_downloaded(const std::string& name, const FetchOptions& options) {
  const HubName parsed = parse_hub_name(name);
  return cached_model({HubSettings::from_environment().cache, parsed.repository}, parsed, options)
      .has_value();
}

std::optional<uint64_t> bytes_to_download(const std::string& name, const FetchOptions& options) {
  const HubSettings settings = HubSettings::from_environment();
  if (settings.offline) return std::nullopt;
  const HubName parsed = parse_hub_name(name);
  const HubCache cache(settings.cache, parsed.repository);
  const HubRepository repository(parsed.repository, settings, options);
  uint64_t bytes = 0;
  try {
    const HubListing listing = repository.list(parsed.revision, /*patient=*/false);
    ModelGatherer(parsed, options, listing, [&](const std::string& file) {
      fs::path place = cache.snapshot(listing.commit) / file;
      if (place.filename() == kPipelineIndex || is_shard_index(place.filename().string()))
        repository.fetch(listing.commit, file);
      if (!fs::exists(place)) bytes += repository.size_of(listing.commit, file);
      return place;
    }).gather();
  } catch (const HubUnreachable&) {
    return std::nullopt;
  }
  return bytes;
}

std::string portable_name(const fs::path& model) {
  const fs::path inside = model.lexically_relative(HubSettings::from_environment().cache);
  const std::vector<std::string> parts =
      split(inside.string(), '/');  // models--OWNER--NAME/snapshots/COMMIT/...
  const std::string prefix = "models--";
  const size_t dashes = parts[0].find("--", prefix.size());
  if (parts.size() < 3 || !parts[0].starts_with(prefix) || dashes == std::string::npos ||
      parts[1] != "snapshots")
    return model;
  std::vector<std::string> name = {parts[0].substr(prefix.size(), dashes - prefix.size()),
                                   parts[0].substr(dashes + 2)};
  name.insert(name.end(), parts.begin() + 3, parts.end());
  return cat(join(name, "/"), "@", parts[2]);
}

std::function<void(const FetchProgress&)> progress_in_lines(std::function<void(const std::string&)> say) {
  constexpr uint64_t kSmallFile = 10'000'000;
  return [say = std::move(say), last = std::string()](const FetchProgress& progress) mutable {
    if (progress.total < kSmallFile && progress.done < progress.total) return;
    const uint64_t tenths = progress.total == 0 ? 10 : progress.done * 10 / progress.total;
    std::string line = cat("Downloading ", progress.file, ": ", 10 * tenths, "% of ",
                           format_bytes(static_cast<double>(progress.total)));
    if (line != last) say(line);
    last = std::move(line);
  };
}

FetchOptions terminal_downloads() {
  return {.on_progress = progress_in_lines([](const std::string& line) { std::cerr << line << "\n"; })};
}

}  // namespace calotype
