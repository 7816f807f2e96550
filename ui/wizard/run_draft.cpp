#include "ui/wizard/run_draft.h"

#include <QObject>
#include <QRegularExpression>

#include <chrono>
#include <mutex>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/config/yaml_edit.h"
#include "core/run/run_folder.h"

namespace calotype::ui {
namespace {

constexpr std::chrono::days kDraftLife(30);

std::string draftText(const DraftChoices& choices, const fs::path& folder) {
  std::string text = choices.recipe;
  const auto set = [&](const std::string& key, const Json& value) {
    text = with_yaml_key(text, key, to_yaml_value(value));
  };
  // Taking the key out first drops the recipe's advice beside it.
  const auto replace = [&](const std::string& key, const Json& value) {
    text = without_yaml_key(text, key);
    set(key, value);
  };
  text = without_yaml_key(text, "data.sources");
  replace("data.path", folder.string());
  set("data.validation_fraction", choices.heldOutShare);
  if (!choices.triggerWord.isEmpty()) set("data.trigger_word", choices.triggerWord.toStdString());
  if (!choices.base.empty()) {
    replace("model.path", choices.base.string());
    const auto trained = typed_keys(read_file(RunFolder(choices.base).config_file()));
    if (const auto size = trained.find("data.resolution"); size != trained.end())
      text = with_yaml_key(text, size->first, to_flow_yaml(size->second));
  }
  set("train.name", choices.name.isEmpty() ? folder.filename().string() : choices.name.toStdString());
  set("train.steps", choices.steps);
  const int every = (choices.steps + choices.checkpoints - 1) / choices.checkpoints;
  set("checkpoint.every", every);
  set("checkpoint.keep", 0);
  set("validation.every", every);
  const int previewEvery = toQt(typed_keys(text)["preview.every"].text).toInt();
  if (previewEvery <= 0 || every % previewEvery != 0) set("preview.every", every);
  for (const QString& saving : choices.savings) {
    const auto [key, value] = split_assignment(saving.toStdString());
    text = with_yaml_key(text, key, value);
  }
  return text;
}

void removeOldDrafts(const fs::path& drafts) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(drafts, ignored)) {
    const auto written = entry.last_write_time(ignored);
    if (!ignored && written < fs::file_time_type::clock::now() - kDraftLife)
      fs::remove_all(entry.path(), ignored);
  }
}

}  // namespace

RunDraft writeRunDraft(const DraftChoices& choices) {
  const fs::path folder = resolve_path(choices.folder.toStdString(), home_folder());
  const fs::path drafts = user_cache_folder() / "drafts";
  if (is_inside(drafts, folder)) {
    throw InputError(cat(folder.string(),
                         " holds Calotype's own files too, and a dataset is never written to. ",
                         "Choose the folder that holds only the pictures."));
  }
  const std::string text = draftText(choices, folder);
  removeOldDrafts(drafts);
  const fs::path file = drafts / to_hex(hash_bytes(text)) / "new-run.yaml";
  create_folders(file.parent_path());
  static std::mutex writing;  // two threads would stage the same file under one name
  const std::scoped_lock lock(writing);
  write_file_atomically(file, text);
  return {toQt(text), file};
}

QString aboutDraft(QString message) {
  message.remove(QRegularExpression(R"([^\n]*/new-run\.yaml(:\d+)?: )"));
  message.replace(QRegularExpression(R"(^data\.path names (.*), which does not exist\..*)"),
                  QObject::tr("There is no folder \\1."));
  message.replace(QRegularExpression(R"(^data\.path )"), QObject::tr("The folder "));
  return asSentence(message);
}

}  // namespace calotype::ui
