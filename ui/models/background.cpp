#include "ui/models/background.h"

#include <QCoreApplication>
#include <QPointer>
#include <QThreadPool>

namespace calotype::ui {
namespace {

/// Not Qt's global pool, which the GUI thread waits for when it scales a picture. These threads mostly wait
/// for a disk, so there are enough for one slow mount not to hold up the rest.
class DiskThreads : public QThreadPool {
 public:
  DiskThreads() { setMaxThreadCount(8); }
};

QThreadPool& diskThreads() {
  static DiskThreads threads;
  return threads;
}

}  // namespace

void runInBackground(QObject* context, std::function<void()> work, std::function<void()> done,
                     FailureHandler failed) {
  diskThreads().start([context = QPointer(context), work = std::move(work), done = std::move(done),
                       failed = std::move(failed)] {
    std::function<void()> answer = done;
    try {
      work();
    } catch (const std::exception& error) {
      answer = [failed, message = QString::fromUtf8(error.what())] { failed(message); };
    }
    QMetaObject::invokeMethod(QCoreApplication::instance(), [context, answer] {
      if (context) answer();
    });
  });
}

void finishBackgroundWork() {
  diskThreads().waitForDone();
}

}  // namespace calotype::ui
