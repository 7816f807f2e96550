#pragma once

#include <QVariantMap>
#include <QWidget>

namespace calotype::ui {

/// A page that the window brings back as it was left. It starts no work before it is first shown.
class WorkbenchPage : public QWidget {
 public:
  /// Strings, numbers and lists of them.
  virtual QVariantMap state() const { return {}; }
  /// What a state names may have gone since.
  virtual void restore(const QVariantMap& /*state*/) {}
  /// The window then asks before it closes.
  virtual bool hasUnsavedWork() const { return false; }
};

}  // namespace calotype::ui
