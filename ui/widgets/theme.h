#pragma once

#include <QColor>
#include <QFont>
#include <QHash>
#include <QObject>

namespace calotype::ui {

/// The application's look, from resources/themes. There is one, made on first use.
class Theme : public QObject {
  Q_OBJECT

 public:
  enum class Mode { System, Light, Dark };

  static Theme& instance();

  Mode mode() const { return mode_; }
  /// Applies it, and remembers it for the next start.
  void choose(Mode mode);
  bool isDark() const { return mode_ == Mode::System ? systemIsDark_ : mode_ == Mode::Dark; }
  QColor color(const QString& name) const {
    return name.startsWith('#') ? QColor(name) : colors_.value(name);
  }

 signals:
  void changed();

 private:
  Theme();
  void apply();

  Mode mode_ = Mode::System;
  bool systemIsDark_ = false;
  QHash<QString, QColor> colors_;
};

/// A colour named in resources/themes/light.json and dark.json, or "#rrggbb".
QColor themeColor(const QString& name, double opacity = 1);
/// The name of the colour that tells one expert, or one curve of a plot, from the next.
QString partColor(int place);
/// The same for any number of runs or models, in the theme of the moment.
QString seriesColor(int place);
QFont smallFont();
QFont codeFont();

}  // namespace calotype::ui
