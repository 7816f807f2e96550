#include "ui/models/launcher.h"

#include <QDir>
#include <QRegularExpression>
#include <QTemporaryFile>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/families/catalog.h"
#include "ui/models/commands.h"

namespace calotype::ui {
namespace {

/// A temporary config that means the same as the text, wherever it lies: its paths are absolute.
fs::path writeDraft(const ConfigText& config) {
  const ConfigReading reading = read_config(config, family_catalog());
  throw_problems(reading.problems);
  QTemporaryFile file(QDir::temp().filePath("calotype-XXXXXX.yaml"));
  if (!file.open()) throw IoError("write in", toPath(QDir::tempPath()), errno);
  fs::path draft = toPath(file.fileName());
  write_file(draft, reading.settings.to_yaml());
  file.setAutoRemove(false);
  return draft;
}

}  // namespace

void Launcher::trainFile(const fs::path& config, const QStringList& options) {
  if (busy_) return;
  setBusy(true);
  start(config, options, false);
}

void Launcher::trainText(const ConfigText& config, const QStringList& options) {
  if (busy_) return;
  setBusy(true);
  inBackground(
      this, [config] { return writeDraft(config); },
      [this, options](const fs::path& draft) { start(draft, options, true); },
      [this](const QString& message) { fail(message); });
}

void Launcher::start(const fs::path& config, const QStringList& options, bool isDraft) {
  const auto tidy = [this, config, isDraft] {
    if (isDraft) runInBackground(this, [config] { fs::remove(config); }, [] {}, [](const QString&) {});
  };
  const auto announce = [this, tidy](QString output) {
    tidy();
    if (output.endsWith('\n')) output.chop(1);
    setBusy(false);
    emit launched(toPath(output));
  };
  const auto explain = [this, tidy, config, isDraft](QString message) {
    tidy();
    // The draft's name and lines would mean nothing to the user.
    if (isDraft)
      message.remove(QRegularExpression(QRegularExpression::escape(toQt(config)) + R"((:\d+)?: )"));
    fail(message);
  };
  runCalotype(this, QStringList{"train", toQt(config), "--detach"} + options, announce, explain,
              [this](const QString& line) { emit progressed(line); });
}

void Launcher::fail(const QString& message) {
  setBusy(false);
  emit failed(message);
}

void Launcher::setBusy(bool busy) {
  busy_ = busy;
  emit busyChanged(busy);
}

}  // namespace calotype::ui
