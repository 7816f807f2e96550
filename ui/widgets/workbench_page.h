#pragma once

#include <QVariantMap>
#include <QWidget>

#include <functional>

namespace calotype::ui {

/// A page that the window brings back as it was left. It starts no work before it is first shown.
class WorkbenchPage : public QWidget {
 public:
  /// Strings, numbers and lists of them.
  virtual QVariantMap state() const { return {}; }
  /// What a state names may have gone since.
  virtual void restore(const QVariantMap& /*state*/) {}
  /// The window then calls guardClosing() instead of closing.
  virtual bool hasUnsavedWork() const { return false; }
  /// Calls `proceed` later, once the work is saved or given up, if ever. By default it offers to discard it.
  virtual void guardClosing(const std::function<void()>& proceed);
  /// The window closes, though the program may yet wait long for a command.
  virtual void stopWork() {}

 protected:
  void askToDiscard(const QString& text, const std::function<void()>& proceed);
};

}  // namespace calotype::ui
