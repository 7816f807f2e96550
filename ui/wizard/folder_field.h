#pragma once

#include <QFrame>
#include <QLineEdit>

#include <functional>

namespace calotype::ui {

/// Lets a folder be dropped anywhere on `target`. Of several files, their folder is taken. `hovering` hears
/// when one comes over it, and when it leaves.
void acceptDroppedFolders(QWidget* target, std::function<void(const QString& folder)> dropped,
                          std::function<void(bool)> hovering = {});

/// A folder that is typed or browsed for, in a frame that invites a drop.
class FolderField : public QFrame {
  Q_OBJECT

 public:
  FolderField();

  QString folder() const;
  void setFolder(const QString& folder) { line_->setText(folder); }
  void browse();

 signals:
  void changed();

 private:
  QLineEdit* line_;
};

}  // namespace calotype::ui
