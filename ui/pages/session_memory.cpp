#include "ui/pages/session_memory.h"

#include <QJsonDocument>

#include "ui/models/studio_conf.h"
#include "ui/widgets/workbench_page.h"

namespace calotype::ui {
namespace {

constexpr int kSaveEveryMilliseconds = 5000;  // a session that is logged out gets no close event

QString stateKey(const QWidget* page) {
  return "pages/" + page->objectName();
}

}  // namespace

SessionMemory::SessionMemory(QWidget* window, QStackedWidget* pages, std::function<Opened()> opened)
    : QObject(window), window_(window), pages_(pages), opened_(std::move(opened)) {
  const QVariantMap conf = readStudioConf();
  window->restoreGeometry(QByteArray::fromHex(conf["window/geometry"].toByteArray()));
  lastOpened_ = {toPath(conf["window/run"].toString()), toPath(conf["window/config"].toString())};
  for (int at = 0; at < pages->count(); ++at) {
    QWidget* page = pages->widget(at);
    if (page->objectName() == conf["window/page"].toString()) lastPage_ = page;
    const QJsonDocument state = QJsonDocument::fromJson(conf[stateKey(page)].toString().toUtf8());
    auto* workbench = dynamic_cast<WorkbenchPage*>(page);
    if (workbench != nullptr && state.isObject()) workbench->restore(state.toVariant().toMap());
  }
  connect(pages, &QStackedWidget::currentChanged, this, [this] { visited_ << pages_->currentWidget(); });
  connect(&timer_, &QTimer::timeout, this, &SessionMemory::save);
  timer_.start(kSaveEveryMilliseconds);
}

void SessionMemory::save() {
  const Opened opened = opened_();
  QVariantMap now = {{"window/geometry", QString(window_->saveGeometry().toHex())},
                     {"window/page", pages_->currentWidget()->objectName()},
                     {"window/run", toQt(opened.run.empty() ? lastOpened_.run : opened.run)},
                     {"window/config", toQt(opened.config.empty() ? lastOpened_.config : opened.config)}};
  for (QWidget* page : std::as_const(visited_)) {
    if (const auto* workbench = dynamic_cast<WorkbenchPage*>(page))
      now[stateKey(page)] =
          QString(QJsonDocument::fromVariant(workbench->state()).toJson(QJsonDocument::Compact));
  }
  if (std::exchange(saved_, now) != now) writeStudioConf(now);
}

}  // namespace calotype::ui
