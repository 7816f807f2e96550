#pragma once

#include <QMap>
#include <QPlainTextEdit>

#include "ui/data/data_records.h"
#include "ui/data/data_service.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

/// Edits the caption file of one sample after another. An edit is kept here, through any change of sample,
/// until it is saved or reverted.
class CaptionEditor : public QWidget {
  Q_OBJECT

 public:
  explicit CaptionEditor(DataService* service);

  void showSample(const SampleDetails& details);
  /// Takes no typing until the next sample is shown.
  void wait();
  void beginEditing();
  /// For when the service starts again: no sample is shown, and no answer is awaited. Edits stay.
  void reset();

  bool hasEdits() const { return !drafts_.isEmpty(); }
  /// Calls `proceed` once there are no edits, asking the user what to do with any.
  void guardEdits(const std::function<void()>& proceed);

 signals:
  void saved();
  /// The file is to be read again.
  void reverted();
  void refused(const QString& message);

 private:
  struct Draft {
    QString sample;
    int source = 0;
    QString text;
    QString version;  ///< of the file that was edited
  };

  QString typedText() const;
  void noteEdit();
  /// One after another, until one is refused.
  void save(QStringList files, const std::function<void()>& proceed = {});
  void noteSaved(const QString& file, const QString& text, const StoredCaption& stored);
  void refresh();

  DataService* service_;
  QPlainTextEdit* text_;
  QLabel* note_;
  QAction* save_;
  QPushButton* revert_;
  QPushButton* saveAll_;
  SampleFacts sample_;
  std::optional<StoredCaption> stored_;
  QString refusal_;
  QString lastSaved_;
  QMap<QString, Draft> drafts_;  ///< by file
  bool isSaving_ = false;
};

}  // namespace calotype::ui
