#pragma once

#include <QObject>
#include <QString>

#include <functional>
#include <memory>
#include <utility>

// Whatever touches the disk runs through here, so that the window never waits for it.
namespace calotype::ui {

using FailureHandler = std::function<void(const QString& message)>;

/// Calls `work` on another thread, then `done` or, if it threw, `failed` on the GUI thread. Neither is called
/// once `context` is gone, and `work` must not use it.
void runInBackground(QObject* context, std::function<void()> work, std::function<void()> done,
                     FailureHandler failed);

/// The same, handing the result of `work` to `done`.
template <class Work, class Done>
void inBackground(QObject* context, const Work& work, const Done& done, FailureHandler failed) {
  const auto result = std::make_shared<decltype(work())>();
  runInBackground(
      context, [result, work] { *result = work(); }, [result, done] { done(std::move(*result)); },
      std::move(failed));
}

/// For the end of the program: waits for the work that was started.
void finishBackgroundWork();

}  // namespace calotype::ui
