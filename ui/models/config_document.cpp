#include "ui/models/config_document.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/yaml_edit.h"
#include "core/families/catalog.h"
#include "core/run/checkpoint_index.h"
#include "ui/models/background.h"

namespace calotype::ui {
namespace {

bool isProtected(const fs::path& file) {
  const RunFolder run(file.parent_path());
  const bool isRecord = run.is_run() || CheckpointFolder(file.parent_path()).is_checkpoint();
  return is_inside(file, recipes_folder()) || (isRecord && file == run.config_file());
}

std::string toYaml(const Field& field, const QString& typed) {
  const std::string text = typed.trimmed().toStdString();
  if (text.empty()) return "null";
  if (field.is_list) return text.starts_with('[') ? text : cat("[", text, "]");
  return to_flow_yaml({.kind = TypedValue::Kind::Scalar, .text = text});
}

/// Replaces the relative paths in `typed` with what they came to. Returns whether there were any.
bool anchorPaths(const Field& field, TypedValue& typed, const Json& value) {
  if (typed.kind == TypedValue::Kind::List && value.is_array() && value.size() == typed.items.size()) {
    bool changed = false;
    for (size_t i = 0; i < value.size(); ++i) changed |= anchorPaths(field, typed.items[i], value[i]);
    return changed;
  }
  if (value.is_array()) return value.size() == 1 && anchorPaths(field, typed, value[0]);
  if (value.is_object()) {
    bool changed = false;
    for (TypedValue& item : typed.items) {
      const auto member = std::ranges::find(field.members, item.name, &Field::key);
      if (member != field.members.end())
        changed |= anchorPaths(*member, item, value.value(item.name, Json()));
    }
    return changed;
  }
  const bool isRelative = !typed.text.starts_with('/') && !typed.text.starts_with('~');
  if (field.type != FieldType::Path || !value.is_string() || !isRelative) return false;
  typed.text = value;
  return true;
}

/// Relative paths start at the config file, so in another folder they would name something else.
QString withAbsolutePaths(const ConfigText& config) {
  const Settings settings = read_config(config, family_catalog()).settings;
  std::string text = config.text;
  for (const Field& field : settings.schema().fields) {
    if (!settings.was_given(field.key)) continue;
    TypedValue typed = typed_keys(text)[field.key];
    if (anchorPaths(field, typed, settings.get(field.key)))
      text = with_yaml_key(text, field.key, to_flow_yaml(typed));
  }
  return toQt(text);
}

}  // namespace

QString toFieldText(const Field& field, const TypedValue& value) {
  if (value.kind == TypedValue::Kind::Nothing) return {};
  if (value.kind == TypedValue::Kind::Scalar && !field.is_list) return toQt(value.text);
  const QString flow = toQt(to_flow_yaml(value));
  const bool isBare =
      field.is_list && value.kind == TypedValue::Kind::List && !value.items.empty() && flow[1] != '[';
  return isBare ? flow.mid(1, flow.size() - 2) : flow;
}

void ConfigDocument::startNew() {
  startFrom(toQt(cat("model:\n  family: ", family_catalog().families.front().name, "\n\ndata:\n  path:\n")));
}

void ConfigDocument::startFrom(const QString& text) {
  ++openings_;
  adopt(home_folder() / "untitled.yaml", {.text = text}, false);
}

void ConfigDocument::open(const fs::path& file) {
  inBackground(
      this, [file] { return std::pair(TextFile::read(file), !isProtected(file)); },
      [this, file, opening = ++openings_](std::pair<TextFile, bool> loaded) {
        if (opening == openings_) adopt(file, std::move(loaded.first), loaded.second);
      },
      [this](const QString& message) { emit openFailed(message); });
}

void ConfigDocument::adopt(const fs::path& file, TextFile content, bool canSaveInPlace) {
  file_ = file;
  content_ = std::move(content);
  savedText_ = content_.text;
  canSaveInPlace_ = canSaveInPlace;
  refusal_.reset();
  read();
  emit opened();
}

void ConfigDocument::saveAs(const fs::path& file) {
  const auto write = [file, before = config(), content = content_] {
    if (isProtected(file)) {
      throw InputError(
          cat(file.string(), " belongs to Calotype's recipes or to a run. Save it somewhere else."));
    }
    TextFile written = content;
    if (file.parent_path() != before.file.parent_path()) written.text = withAbsolutePaths(before);
    written.write(file);
    return written.text;
  };
  const auto finish = [this, file, opening = openings_, before = text()](const QString& written) {
    if (opening != openings_) return;
    file_ = file;
    savedText_ = written;
    canSaveInPlace_ = true;
    if (text() == before) setText(written);
    read();
    emit saved();
  };
  inBackground(this, write, finish, [this](const QString& message) { emit saveFailed(message); });
}

void ConfigDocument::setText(const QString& text) {
  if (text == content_.text) return;
  content_.text = text;
  refusal_.reset();
  read();
  emit textChanged();
}

void ConfigDocument::setField(const Field& field, const QString& typed) {
  edit(field.key, [&](const std::string& text) {
    std::string edited = with_yaml_key(text, field.key, toYaml(field, typed));
    const bool displaces = !field.excludes.empty() && !typed.trimmed().isEmpty();
    return displaces ? without_yaml_key(edited, field.excludes) : edited;
  });
}

void ConfigDocument::removeField(const Field& field) {
  edit(field.key, [&](const std::string& text) { return without_yaml_key(text, field.key); });
}

void ConfigDocument::edit(const std::string& key,
                          const std::function<std::string(const std::string&)>& change) {
  refusal_.reset();
  try {
    setText(toQt(change(content_.text.toStdString())));
  } catch (const InputError& error) {
    refusal_ = Problem{{file_.string(), lineOf(key)}, key, error.what()};
  }
  if (!reading_) emit readingChanged();
}

ConfigDocument::Reading ConfigDocument::readNow(const ConfigText& config) {
  Reading reading{read_config(config, family_catalog())};
  reading.isSoundElsewhere = reading.problems.empty();
  for (Problem& problem : missing_paths(reading.settings)) {
    if (std::ranges::count(reading.problems, problem.key, &Problem::key) == 0) {
      reading.problems.push_back(std::move(problem));
    }
  }
  try {
    reading.typed = typed_keys(config.text);
    reading.isValidYaml = true;
  } catch (const YamlError&) {  // NOLINT(bugprone-empty-catch): read_config has listed it
  }
  return reading;
}

void ConfigDocument::read() {
  if (reading_) return;  // its answer will be found stale
  reading_ = true;
  const auto finish = [this, before = config()](Reading reading) {
    reading_ = false;
    if (before.text != config().text || before.file != file_) {
      read();
      return;
    }
    if (!reading.isValidYaml && !result_.settings.schema().fields.empty()) {
      // Half-typed YAML should not empty the form.
      reading.settings = result_.settings;
      reading.typed = result_.typed;
    }
    result_ = std::move(reading);
    emit readingChanged();
  };
  inBackground(
      this, [config = config()] { return readNow(config); }, finish,
      [finish](const QString& message) { finish({{.problems = {{.message = message.toStdString()}}}}); });
}

std::vector<Problem> ConfigDocument::problems() const {
  std::vector<Problem> all = result_.problems;
  if (refusal_) all.insert(all.begin(), *refusal_);
  return all;
}

std::optional<QString> ConfigDocument::fieldText(const Field& field) const {
  const auto found = result_.typed.find(field.key);
  if (found == result_.typed.end() || found->second.kind == TypedValue::Kind::Nothing) return std::nullopt;
  return toFieldText(field, found->second);
}

int ConfigDocument::lineOf(const std::string& key) const {
  const auto found = result_.typed.find(key);
  return found == result_.typed.end() ? 0 : found->second.line;
}

}  // namespace calotype::ui
