#include "core/config/loader.h"

#include <algorithm>
#include <optional>
#include <set>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/config/values.h"

namespace calotype {
namespace {

constexpr size_t kLargestConfig = 4'000'000;
constexpr int64_t kDefaultSteps = 1000;
constexpr int64_t kDefaultLoraRank = 16;
const std::string kOverrideFlag = "--set";

/// One key as the user gave it, before the schema is known.
struct GivenKey {
  std::string key;
  Origin origin;
  fs::path base;
  TypedValue value;                     ///< from the file, or...
  std::optional<std::string> argument;  ///< ...from the command line
};

/// Names that other trainers use.
const std::map<std::string, std::string> kUsualNames = {{"lr", "optimizer.learning_rate"},
                                                        {"scheduler", "optimizer.schedule"},
                                                        {"max_grad_norm", "optimizer.clip_norm"},
                                                        {"eps", "optimizer.epsilon"},
                                                        {"gradient_checkpointing", "train.recompute"},
                                                        {"gradient_accumulation_steps", "train.accumulate"},
                                                        {"mixed_precision", "train.precision"},
                                                        {"cfg", "sample.guidance"}};

std::string advice_on_unknown_key(const Schema& schema, const std::string& key) {
  const size_t dot = key.find('.');
  const std::string section = key.substr(0, dot);
  const std::string name = key.substr(dot + 1);  // the whole key if it has no dot
  std::vector<std::string> sections;
  std::vector<std::string> siblings;
  std::vector<std::string> namesakes;
  sections.reserve(schema.sections.size());
  for (const Section& known : schema.sections) sections.push_back(known.name);
  for (const Field& field : schema.fields) {
    if (field.section() == section) siblings.push_back(field.name());
    if (field.name() == name) namesakes.push_back(field.key);
  }
  const auto suggest = [](const std::string& meant) { return cat("Did you mean '", meant, "'?"); };
  if (siblings.empty()) {
    if (dot == std::string::npos && !namesakes.empty()) return suggest(join(namesakes, "' or '"));
    if (const auto near = closest_match(section, sections))
      return suggest(*near + key.substr(section.size()));
  } else if (const auto near = closest_match(name, siblings); near && namesakes.empty()) {
    return suggest(cat(section, ".", *near));
  }
  if (kUsualNames.contains(name)) return suggest(kUsualNames.at(name));
  if (!namesakes.empty()) return suggest(join(namesakes, "' or '"));
  if (siblings.empty()) return "The sections are " + join(sections, ", ");
  return cat("The keys of ", section, " are ", join(siblings, ", "));
}

/// Gives `settings` the value, or says what is wrong with it.
std::optional<Problem> apply_key(Settings& settings, const GivenKey& given) {
  const Schema& schema = settings.schema();
  const Field* field = schema.find(given.key);
  const auto problem = [&](const std::string& message) { return Problem{given.origin, given.key, message}; };
  if (field == nullptr) {
    const std::vector<const Field*> members = schema.fields_of(given.key);
    if (members.empty()) {
      return problem(
          cat("unknown key '", printable(given.key), "'. ", advice_on_unknown_key(schema, given.key)));
    }
    if (given.value.kind == TypedValue::Kind::Nothing && !given.argument)
      return std::nullopt;  // empty section
    return problem(cat(given.key, " must hold keys such as '", members[0]->name(),
                       ": ...', indented below it, with a space after each colon"));
  }
  try {
    const TypedValue typed = given.argument ? typed_argument(field, *given.argument) : given.value;
    if (typed.kind == TypedValue::Kind::Nothing) {
      settings.reset(given.key);
      return std::nullopt;
    }
    settings.give(given.key, convert_value(*field, typed, given.base), given.origin);
  } catch (const InputError& error) {
    return problem(cat(given.key, " ", error.what()));
  }
  if (!field->excludes.empty() && settings.was_given(field->excludes)) {
    if (!given.argument)
      return problem(cat(given.key, " cannot be set together with ", field->excludes, "; remove one"));
    settings.reset(field->excludes);
  }
  return std::nullopt;
}

class ConfigReader {
 public:
  ConfigReader(const ConfigText& config, const Catalog& catalog) : config_(config), catalog_(catalog) {}

  ConfigReading read() {
    collect_file();
    const bool is_readable = !unreadable_;
    collect_overrides();
    const FamilySpec& family = choose_family(is_readable);
    Settings settings(make_schema(catalog_, family), config_.file.string());
    for (const GivenKey& given : keys_) {
      if (auto problem = apply_key(settings, given)) problems_.push_back(std::move(*problem));
    }
    settings.resolve("model.family", family.name);
    fill_defaults(settings, family);
    if (is_readable) check_required(settings);
    if (problems_.empty()) validate_data(settings, problems_);
    if (problems_.empty()) validate_start(settings, family);
    if (settings.get("optimizer.name") != "adamw" && settings.get("optimizer.moments") != "fp32")
      problems_.push_back(settings.problem("optimizer.moments", "applies only to AdamW. Remove it"));
    if (problems_.empty()) family.validate(settings, problems_);
    return {std::move(settings), std::move(problems_)};
  }

 private:
  Origin at_line(int line) const { return {config_.file.string(), line}; }

  void collect_file() {
    TypedValue document;
    try {
      document = parse_yaml(config_.text);
    } catch (const YamlError& error) {
      problems_.push_back({at_line(error.line), "", error.what()});
      unreadable_ = true;
    }
    if (document.kind == TypedValue::Kind::Scalar || document.kind == TypedValue::Kind::List) {
      problems_.push_back(
          {at_line(document.line), "", "a config must be made of sections, such as 'model:' and 'data:'"});
      unreadable_ = true;
      return;
    }
    for (const TypedValue& section : document.items) {
      if (section.kind != TypedValue::Kind::Mapping || section.items.empty()) {
        collect_key(section.name,
                    section.kind == TypedValue::Kind::Mapping ? TypedValue{.line = section.line} : section);
        continue;
      }
      // The first of two equal sections is kept, so that one mistake gives one message.
      if (!is_first_mention(section.name, section.line)) continue;
      for (const TypedValue& item : section.items) collect_key(cat(section.name, ".", item.name), item);
    }
  }

  bool is_first_mention(const std::string& key, int line) {
    const auto [first, is_new] = first_lines_.emplace(key, line);
    if (!is_new) {
      problems_.push_back(
          {at_line(line), key,
           cat("duplicate key '", printable(key), "', first given on line ", first->second, "; keep one")});
    }
    return is_new;
  }

  void collect_key(const std::string& key, const TypedValue& value) {
    if (!is_first_mention(key, value.line)) return;
    keys_.push_back({key, at_line(value.line), fs::absolute(config_.file).parent_path(), value});
  }

  void collect_overrides() {
    for (const std::string& assignment : config_.overrides) {
      try {
        auto [key, text] = split_assignment(assignment);
        keys_.push_back(
            {.key = key, .origin = {kOverrideFlag}, .base = fs::current_path(), .argument = text});
      } catch (const InputError& error) {
        problems_.push_back({{kOverrideFlag}, "", error.what()});
      }
    }
  }

  /// The schema depends on the family, so its two keys are read ahead. Their own faults are reported later.
  const FamilySpec& choose_family(bool is_readable) {
    const FamilySpec& fallback = catalog_.families.front();
    Settings ahead(make_schema(catalog_, fallback), config_.file.string());
    bool is_faulty = !is_readable;
    for (const GivenKey& given : keys_) {
      if (given.key == "model.family" || given.key == "model.path")
        is_faulty |= apply_key(ahead, given).has_value();
    }
    const auto model = ahead.section<ModelConfig>("model");
    if (!model.family.empty()) return *catalog_.find(model.family);
    if (is_faulty) return fallback;
    if (model.path.empty()) {
      problems_.push_back(ahead.problem(
          "model.family", cat("is missing. Set it to ", ahead.schema().find("model.family")->allowed(),
                              ", or give model.path")));
      return fallback;
    }
    try {
      return *catalog_.find(catalog_.identify(model.path));
    } catch (const InputError& error) {
      problems_.push_back(ahead.problem("model.path", cat("cannot be used: ", error.what())));
      return fallback;
    }
  }

  void fill_defaults(Settings& settings, const FamilySpec& family) const {
    if (!settings.was_given("model.path")) settings.set_default("model.preset", family.presets.front());
    if (!settings.was_given("train.epochs")) settings.set_default("train.steps", kDefaultSteps);
    if (config_.file.has_filename()) settings.set_default("train.name", config_.file.stem().string());
    const auto lora = settings.section<LoraConfig>("lora");
    if (lora.alpha || !lora.targets.empty() || !lora.start.empty())
      settings.set_default("lora.rank", kDefaultLoraRank);
    family.apply_defaults(settings);
    if (settings.get("lora.rank").is_null()) return;
    if (settings.get("lora.alpha").is_null())
      settings.resolve("lora.alpha", settings.get("lora.rank").get<double>());
    if (settings.get("lora.targets").empty()) settings.resolve("lora.targets", family.lora_targets);
  }

  void validate_start(const Settings& settings, const FamilySpec& family) {
    const auto refuse = [&](const char* key, const char* why) {
      problems_.push_back(settings.problem(key, why));
    };
    if (!settings.get("model.weights").is_null() && settings.get("model.path").is_null())
      refuse("model.weights", "replaces tensors of a model. Set model.path, or name the file there");
    if (!settings.get("lora.rank").is_null()) {
      if (settings.get("model.path").is_null()) refuse("lora.rank", "needs a model to adapt. Set model.path");
      if (!settings.get("model.preset").is_null() && !settings.get("model.path").is_null())
        refuse("model.preset", "cannot go with a LoRA, which takes model.path as it is. Remove it");
      return;
    }
    const char* why = "applies only under a LoRA. Set lora.rank, or remove it";
    if (!settings.get("preview.model").is_null()) refuse("preview.model", why);
    if (std::ranges::count(family.distilling_methods, settings.get("method.name").get<std::string>()) > 0)
      return;
    if (settings.get("memory.frozen_weights") != "auto") refuse("memory.frozen_weights", why);
    if (settings.get("memory.stream_blocks") == true) refuse("memory.stream_blocks", why);
  }

  void check_required(const Settings& settings) {
    for (const Field& field : settings.schema().fields) {
      const bool is_reported = std::ranges::count(problems_, field.key, &Problem::key) > 0;
      const bool is_replaced = field.key == "data.path" && settings.was_given("data.sources") &&
                               !settings.get("data.sources").empty();
      if (field.required && !settings.was_given(field.key) && !is_reported && !is_replaced) {
        problems_.push_back(settings.problem(field.key, cat("is missing. Set it to ", field.allowed())));
      }
    }
  }

  const ConfigText& config_;
  const Catalog& catalog_;
  std::vector<GivenKey> keys_;
  std::map<std::string, int> first_lines_;
  std::vector<Problem> problems_;
  bool unreadable_ = false;
};

void collect_missing(const Field& field, const Json& value, std::vector<std::string>& missing) {
  if (value.is_array()) {
    for (const Json& item : value) collect_missing(field, item, missing);
  } else if (value.is_object()) {
    for (const Field& member : field.members)
      collect_missing(member, value.value(member.key, Json()), missing);
  } else if (field.type == FieldType::Path && value.is_string()) {
    const fs::path path = value.get<std::string>();  // only a hub name is left relative
    std::error_code unreadable;
    const bool lists_shards = matches_pattern(path, "*{*}*") || matches_pattern(path, "*::*");
    if (path.is_absolute() && !lists_shards && !fs::exists(path, unreadable))
      missing.push_back(printable(path.string()));
  }
}

}  // namespace

ConfigReading read_config(const ConfigText& config, const Catalog& catalog) {
  return ConfigReader(config, catalog).read();
}

std::vector<Problem> missing_paths(const Settings& settings) {
  std::vector<Problem> problems;
  for (const Field& field : settings.schema().fields) {
    std::vector<std::string> missing;
    collect_missing(field, settings.get(field.key), missing);
    // A cache is made where it is wanted, but a missing parent is more likely a slip or an unmounted disk.
    if (missing.empty() ||
        (field.key == "data.cache" && fs::is_directory(fs::path(missing[0]).parent_path())))
      continue;
    problems.push_back(
        settings.problem(field.key, cat("names ", join(missing, " and "),
                                        ", which does not exist. Correct it; a relative path starts at "
                                        "the config file, or for --set at the working directory")));
  }
  return problems;
}

Settings load_config(const fs::path& file, const std::vector<std::string>& overrides,
                     const Catalog& catalog) {
  ConfigText config{.file = file, .overrides = overrides};
  try {
    config.text = read_file(file, kLargestConfig);
  } catch (const IoError& error) {
    throw InputError(
        cat(error.what(), ". Give a YAML config, such as ", (recipes_folder() / "quickstart.yaml").string()));
  }
  ConfigReading reading = read_config(config, catalog);
  throw_problems(reading.problems);
  return std::move(reading.settings);
}

void apply_argument(Settings& settings, const std::string& key, const std::string& text,
                    const std::string& flag) {
  const GivenKey given{.key = key, .origin = {flag}, .base = fs::current_path(), .argument = text};
  if (const auto problem = apply_key(settings, given)) throw InputError(problem->text());
}

std::pair<std::string, std::string> split_assignment(const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos)
    throw InputError(cat("'", printable(assignment), "' must have the form key=value"));
  return {std::string(trim(assignment.substr(0, equals))), assignment.substr(equals + 1)};
}

}  // namespace calotype
