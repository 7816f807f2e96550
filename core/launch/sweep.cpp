#include "core/launch/sweep.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/config/yaml_edit.h"

namespace calotype {
namespace {

constexpr size_t kMostSweepRuns = 500;

std::vector<std::string> values_to_try(const std::string& key, const std::string& text) {
  const auto refusal = [&](const std::string& what) {
    return InputError(cat("--vary ", printable(key), " ", what, "."));
  };
  TypedValue list;
  try {
    list = parse_yaml(cat("[", text, "]"));
  } catch (const YamlError& error) {
    throw refusal(cat("must have values with commas between them, but has ", error.what()));
  }
  std::vector<std::string> values;
  for (const TypedValue& item : list.items) {
    const std::string value = item.kind == TypedValue::Kind::Scalar    ? item.text
                              : item.kind == TypedValue::Kind::Nothing ? "null"
                                                                       : to_flow_yaml(item);
    if (std::ranges::count(values, value) > 0)
      throw refusal(cat("has '", printable(value), "' twice. Keep one"));
    values.push_back(value);
  }
  if (values.empty()) throw refusal("has no values. List them after the '=', with commas between them");
  return values;
}

/// "learning_rate=1e-4 seed=2"
std::string sweep_label(const std::vector<std::string>& assignments) {
  std::vector<std::string> short_forms(assignments.size());
  std::ranges::transform(assignments, short_forms.begin(), [](const std::string& assignment) {
    return assignment.substr(assignment.find('.') + 1);
  });
  return join(short_forms, " ");
}

}  // namespace

std::vector<std::vector<std::string>> combinations(const std::vector<std::string>& lists) {
  std::vector<std::vector<std::string>> all(1);
  std::set<std::string> keys;
  for (const std::string& list : lists) {
    const auto [key, text] = split_assignment(list);
    if (!keys.insert(key).second)
      throw InputError(cat("--vary names ", printable(key), " twice. Join the lists."));
    const std::vector<std::string> values = values_to_try(key, text);
    if (all.size() * values.size() > kMostSweepRuns)
      throw InputError(cat("--vary makes more than ", kMostSweepRuns, " runs. Split the sweep."));
    for (const std::vector<std::string>& start : std::exchange(all, {})) {
      for (const std::string& value : values) all.emplace_back(start).push_back(cat(key, "=", value));
    }
  }
  return all;
}

std::vector<SweepRun> plan_sweep(const LaunchOptions& common, const std::vector<std::string>& lists,
                                 const std::optional<fs::path>& parent, const Catalog& catalog) {
  std::vector<SweepRun> runs;
  for (const std::vector<std::string>& values : combinations(lists)) {
    LaunchOptions options = common;
    options.overrides.insert(options.overrides.end(), values.begin(), values.end());
    if (parent) options.run = *parent / zero_padded(std::ssize(runs) + 1, 3);
    if (options.run && fs::exists(*options.run))
      throw InputError(options.run->string() + " exists. Give --runs a new or empty folder.");
    try {
      const std::string name = plan_launch(options, catalog).job.settings.get("train.name");
      options.overrides.push_back(cat("train.name=", name, " ", sweep_label(values)));
      runs.push_back({values, plan_launch(options, catalog)});
      for (const std::string& value : values) {
        const auto [key, text] = split_assignment(value);
        Settings varied = runs.back().plan.job.settings;
        apply_argument(varied, key, text, "--vary");
        if (key != "train.name" && varied.get(key) != runs.back().plan.job.settings.get(key) &&
            text != "null")
          throw InputError(cat("A flag such as --ranks or --gpus overrules ", key, ". Leave that flag out."));
      }
    } catch (const InputError& error) {
      throw InputError(cat("Nothing was queued. With ", printable(join(values, " ")), ":\n", error.what()));
    }
  }
  return runs;
}

}  // namespace calotype
