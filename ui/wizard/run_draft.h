#pragma once

#include <QStringList>

#include "ui/models/qt_text.h"

namespace calotype::ui {

/// What turns a recipe into a config for the user's folder.
struct DraftChoices {
  std::string recipe;  ///< its text
  QString folder;      ///< as typed
  QString name;
  QString triggerWord;
  fs::path base;  ///< a run to start from, if any
  int steps = 1;
  int checkpoints = 1;
  double heldOutShare = 0.1;
  QStringList savings;  ///< "key=value", which `check` proposed to make it fit

  bool operator==(const DraftChoices&) const = default;
};

struct RunDraft {
  QString text;
  fs::path file;  ///< in the cache, where it stays for some weeks
};

/// Every checkpoint is kept, and has a validation loss and a preview. Uses the disk, and throws InputError.
RunDraft writeRunDraft(const DraftChoices& choices);
/// A refusal of a draft, without its file's name and lines, which would mean nothing to the user.
QString aboutDraft(QString message);

}  // namespace calotype::ui
