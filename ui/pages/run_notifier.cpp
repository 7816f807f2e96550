#include "ui/pages/run_notifier.h"

#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusPendingCallWatcher>

#include "core/base/text.h"
#include "ui/models/qt_text.h"
#include "ui/models/studio_conf.h"

namespace calotype::ui {
namespace {

constexpr auto kNotifications = "org.freedesktop.Notifications";
constexpr auto kNotificationsPath = "/org/freedesktop/Notifications";
constexpr auto kNotifyKey = "notifications";
constexpr auto kDesktopEntry = "calotype-studio";
constexpr int kLongestNotifiedText = 200;
constexpr int kDesktopsOwnTimeout = -1;

QString headlineOf(RunState state) {
  return state == RunState::Finished ? RunNotifier::tr("Run finished")
         : state == RunState::Failed ? RunNotifier::tr("Run failed")
                                     : RunNotifier::tr("Run lost");
}

QString storyOf(const RunStatus& run) {
  const auto brief = [](const std::string& text) { return asOneLine(toQt(text)).left(kLongestNotifiedText); };
  const QString name =
      run.remote ? RunNotifier::tr("%1 on %2").arg(brief(run.name), hostsText(run)) : brief(run.name);
  if (run.state == RunState::Finished)
    return RunNotifier::tr("%1 has trained %2.").arg(name, toQt(counted(run.step, "step")));
  return RunNotifier::tr("%1 ended at step %2. %3")
      .arg(name, formatCount(run.step), brief(run.reason))
      .trimmed();
}

}  // namespace

RunNotifier::RunNotifier(RunListModel* runs, QObject* parent)
    : QObject(parent),
      runs_(runs),
      since_(unix_time()),
      hasBus_(!qEnvironmentVariableIsEmpty("DBUS_SESSION_BUS_ADDRESS")),  // or asking would start one
      isEnabled_(readStudioConf().value(kNotifyKey, true).toBool()) {
  connect(runs, &RunListModel::refreshed, this, &RunNotifier::look);
  if (!hasBus_) return;
  QDBusConnection::sessionBus().connect({}, kNotificationsPath, kNotifications, "ActionInvoked", this,
                                        SLOT(onActionInvoked(uint, QString)));
}

void RunNotifier::setEnabled(bool isEnabled) {
  isEnabled_ = isEnabled;
  writeStudioConf({{kNotifyKey, isEnabled}});
}

void RunNotifier::look() {
  for (int row = 0; row < runs_->rowCount(); ++row) {
    const RunStatus& run = runs_->statusAt(row);
    if (is_alive(run.state) || run.state == RunState::Queued) {
      seenUnderWay_.insert(run.path);
    } else if (run.state != RunState::Stopped && endedAttempts_.emplace(run.path, run.attempt).second) {
      // A mirror may have shown as under way what had long ended, and a short run may end between two looks.
      const bool isNews = run.time >= since_ || (!run.remote && seenUnderWay_.contains(run.path));
      if (isNews && isEnabled_ && hasBus_) tell(run);
    }
  }
}

void RunNotifier::tell(const RunStatus& run) {
  call("GetCapabilities", {}, [this, run](const QVariant& capabilities) {
    const bool readsMarkup = capabilities.toStringList().contains("body-markup");
    call("Notify",
         {tr("Calotype Studio"), 0U, kDesktopEntry, headlineOf(run.state),
          readsMarkup ? storyOf(run).toHtmlEscaped() : storyOf(run),
          QStringList{"default", tr("Open the run")}, QVariantMap{{"desktop-entry", kDesktopEntry}},
          kDesktopsOwnTimeout},
         [this, path = run.path](const QVariant& notification) {
           notifications_[notification.toUInt()] = path;
         });
  });
}

void RunNotifier::call(const QString& method, const QVariantList& arguments,
                       const std::function<void(const QVariant&)>& done) {
  QDBusMessage message =
      QDBusMessage::createMethodCall(kNotifications, kNotificationsPath, kNotifications, method);
  message.setArguments(arguments);
  auto* pending = new QDBusPendingCallWatcher(QDBusConnection::sessionBus().asyncCall(message), this);
  connect(pending, &QDBusPendingCallWatcher::finished, this, [pending, done] {
    if (!pending->isError()) done(pending->reply().arguments().value(0));
    pending->deleteLater();
  });
}

void RunNotifier::onActionInvoked(uint notification, const QString& /*action*/) {
  if (notifications_.contains(notification)) emit clicked(notifications_.take(notification));
}

}  // namespace calotype::ui
