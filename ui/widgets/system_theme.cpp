#include "ui/widgets/system_theme.h"

#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusPendingCallWatcher>
#include <QDBusPendingReply>
#include <QGuiApplication>
#include <QPalette>

namespace calotype::ui {
namespace {

constexpr auto kPortalService = "org.freedesktop.portal.Desktop";
constexpr auto kPortalPath = "/org/freedesktop/portal/desktop";
constexpr auto kPortalSettings = "org.freedesktop.portal.Settings";
constexpr auto kAppearanceGroup = "org.freedesktop.appearance";
constexpr auto kColorSchemeKey = "color-scheme";
constexpr uint kNoPreference = 0;
constexpr uint kPrefersDark = 1;

}  // namespace

SystemTheme::SystemTheme(QObject* parent)
    : QObject(parent),
      paletteIsDark_(QGuiApplication::palette().color(QPalette::Window).lightness() < 128),
      dark_(paletteIsDark_) {
  // Without an address, asking would start a bus of our own.
  if (qEnvironmentVariableIsEmpty("DBUS_SESSION_BUS_ADDRESS")) return;
  // The slot is looked up by the names of its types, and Qt registers this one later, on another thread.
  qRegisterMetaType<QDBusVariant>();
  QDBusConnection bus = QDBusConnection::sessionBus();
  bus.connect({}, kPortalPath, kPortalSettings, "SettingChanged", this,
              SLOT(onSettingChanged(QString, QString, QDBusVariant)));
  QDBusMessage question =
      QDBusMessage::createMethodCall(kPortalService, kPortalPath, kPortalSettings, "Read");
  question << kAppearanceGroup << kColorSchemeKey;
  auto* call = new QDBusPendingCallWatcher(bus.asyncCall(question), this);
  connect(call, &QDBusPendingCallWatcher::finished, this, [this, call] {
    const QDBusPendingReply<QDBusVariant> reply = *call;
    // Read() wraps the value in a second variant.
    if (reply.isValid())
      onSettingChanged(kAppearanceGroup, kColorSchemeKey, reply.value().variant().value<QDBusVariant>());
    call->deleteLater();
  });
}

void SystemTheme::onSettingChanged(const QString& group, const QString& key, const QDBusVariant& value) {
  if (group != kAppearanceGroup || key != kColorSchemeKey) return;
  const uint scheme = value.variant().toUInt();
  dark_ = scheme == kNoPreference ? paletteIsDark_ : scheme == kPrefersDark;
  emit changed(dark_);
}

}  // namespace calotype::ui
