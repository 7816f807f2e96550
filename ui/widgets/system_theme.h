#pragma once

#include <QDBusVariant>
#include <QObject>

namespace calotype::ui {

/// Whether the desktop prefers dark windows. Qt 6.4 does not say, so this asks the XDG settings portal, and
/// until that answers judges by the platform's palette. Make it before changing the application's palette.
class SystemTheme : public QObject {
  Q_OBJECT

 public:
  explicit SystemTheme(QObject* parent);

  bool isDark() const { return dark_; }

 signals:
  void changed(bool dark);

 private slots:
  void onSettingChanged(const QString& group, const QString& key, const QDBusVariant& value);

 private:
  bool paletteIsDark_;
  bool dark_;
};

}  // namespace calotype::ui
