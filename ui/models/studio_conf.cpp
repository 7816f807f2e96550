#include "ui/models/studio_conf.h"

#include <QCoreApplication>
#include <QSettings>

#include <mutex>

#include "core/base/paths.h"
#include "ui/models/background.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

QString studioConfFile() {
  const fs::path home = environment("XDG_CONFIG_HOME").value_or(home_folder() / ".config");
  return toQt(home / "calotype" / "studio.conf");
}

/// Whichever writer runs first takes all the changes so far, so their order does not matter.
class UnwrittenConf {
 public:
  void add(const QVariantMap& changes) {
    const std::scoped_lock lock(adding_);
    changes_.insert(changes);
  }
  void writeTo(const QString& file) {
    const std::scoped_lock lock(writing_);
    QSettings settings(file, QSettings::IniFormat);
    const QVariantMap changes = take();
    for (const auto& [key, value] : changes.asKeyValueRange()) settings.setValue(key, value);
  }

 private:
  QVariantMap take() {
    const std::scoped_lock lock(adding_);
    return std::exchange(changes_, {});
  }

  std::mutex adding_;
  std::mutex writing_;
  QVariantMap changes_;
};

}  // namespace

QVariantMap readStudioConf() {
  const QSettings settings(studioConfFile(), QSettings::IniFormat);
  QVariantMap values;
  for (const QString& key : settings.allKeys()) values[key] = settings.value(key);
  return values;
}

void writeStudioConf(const QVariantMap& changes) {
  static UnwrittenConf unwritten;
  unwritten.add(changes);
  runInBackground(
      QCoreApplication::instance(), [file = studioConfFile()] { unwritten.writeTo(file); }, [] {},
      [](const QString&) {});
}

}  // namespace calotype::ui
