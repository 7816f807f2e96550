#pragma once

#include <QObject>

#include <functional>
#include <map>
#include <optional>

#include "core/config/loader.h"
#include "core/config/yaml_text.h"
#include "ui/models/text_file.h"

namespace calotype::ui {

/// A config being edited. The text is the only truth: the form changes it a key at a time, and shows what
/// reading it gave. Reading, opening and saving happen in the background.
class ConfigDocument : public QObject {
  Q_OBJECT

 public:
  using QObject::QObject;

  /// The least that makes a config, to be filled in.
  void startNew();
  /// A new config that has no file yet, so its paths must be absolute.
  void startFrom(const QString& text);
  void open(const fs::path& file);
  /// Refuses to write over a recipe or into a run.
  void saveAs(const fs::path& file);

  bool isOpen() const { return !file_.empty(); }
  const fs::path& file() const { return file_; }
  /// False for a new config, a recipe and a run's record, which need a name of their own.
  bool canSaveInPlace() const { return canSaveInPlace_; }
  bool isModified() const { return content_.text != savedText_; }

  const QString& text() const { return content_.text; }
  void setText(const QString& text);
  ConfigText config() const { return {.text = content_.text.toStdString(), .file = file_}; }

  /// Takes what was typed in a field. Nothing typed leaves `null` in the key's place, and so the default.
  void setField(const Field& field, const QString& typed);
  void removeField(const Field& field);

  /// Every change of the text does this. Only a change on the disk needs it called.
  void read();
  /// These describe the last reading, which is of the present text unless isReading().
  bool isReading() const { return reading_; }
  const Settings& settings() const { return result_.settings; }
  std::vector<Problem> problems() const;
  /// Whether all is well but for paths that name nothing here, and may on another machine.
  bool isSoundElsewhere() const { return result_.isSoundElsewhere && !refusal_; }
  bool isValidYaml() const { return result_.isValidYaml; }
  /// As a field shows it. Nothing if the key is not given.
  std::optional<QString> fieldText(const Field& field) const;
  /// From 1; 0 if the key is not given.
  int lineOf(const std::string& key) const;
  /// Whether the text lacks what was last typed in this field, as it could not be written.
  bool isRefused(const std::string& key) const { return refusal_ && refusal_->key == key; }

 signals:
  void opened();
  void saved();
  void openFailed(const QString& message);
  void saveFailed(const QString& message);
  void textChanged();
  void readingChanged();

 private:
  struct Reading : ConfigReading {
    std::map<std::string, TypedValue> typed;
    bool isValidYaml = false;
    bool isSoundElsewhere = false;
  };

  static Reading readNow(const ConfigText& config);
  void adopt(const fs::path& file, TextFile content, bool canSaveInPlace);
  void edit(const std::string& key, const std::function<std::string(const std::string&)>& change);

  fs::path file_;
  TextFile content_;
  QString savedText_;
  bool canSaveInPlace_ = false;
  bool reading_ = false;
  int openings_ = 0;  ///< an answer that was asked for under an earlier count is stale
  Reading result_;
  std::optional<Problem> refusal_;
};

/// A value as a field shows it: text bare, and a list as flow YAML without its brackets.
QString toFieldText(const Field& field, const TypedValue& value);

}  // namespace calotype::ui
