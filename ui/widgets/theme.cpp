#include "ui/widgets/theme.h"

#include <QApplication>
#include <QDir>
#include <QFile>
#include <QFontDatabase>
#include <QJsonDocument>
#include <QJsonObject>
#include <QPalette>
#include <QProxyStyle>

#include <array>

#include "ui/models/studio_conf.h"
#include "ui/widgets/system_theme.h"

namespace calotype::ui {
namespace {

constexpr std::array kModeNames = {"system", "light", "dark"};

/// What the style sheet cannot say.
class StudioStyle : public QProxyStyle {
 public:
  StudioStyle() : QProxyStyle("Fusion") {}

  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* data) const override {
    if (hint == SH_Slider_AbsoluteSetButtons)
      return Qt::LeftButton;  // a click on the groove goes straight there
    if (hint == SH_DialogButtonBox_ButtonsHaveIcons) return 0;
    if (hint == SH_UnderlineShortcut) return static_cast<int>(QApplication::activePopupWidget() != nullptr);
    return QProxyStyle::styleHint(hint, option, widget, data);
  }
};

QByteArray themeFile(const QString& name) {
  QFile file(":/themes/" + name);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

/// studio.qss comes first, so that a page's own sheet has the last word.
QString allStyleSheets() {
  QByteArray sheets = themeFile("studio.qss");
  for (const QString& name : QDir(":/themes").entryList({"*.qss"}, QDir::Files, QDir::Name)) {
    if (name != "studio.qss") sheets += '\n' + themeFile(name);
  }
  return QString::fromUtf8(sheets);
}

QPalette paletteOf(const Theme& theme) {
  QPalette palette(theme.color("surface"), theme.color("window"));
  const std::initializer_list<std::pair<QPalette::ColorRole, const char*>> roles = {
      {QPalette::WindowText, "text"},      {QPalette::Text, "text"},
      {QPalette::ButtonText, "text"},      {QPalette::ToolTipText, "text"},
      {QPalette::Base, "surface"},         {QPalette::ToolTipBase, "surface"},
      {QPalette::AlternateBase, "window"}, {QPalette::PlaceholderText, "faint"},
      {QPalette::Highlight, "accentFill"}, {QPalette::HighlightedText, "onAccent"},
      {QPalette::Link, "accent"}};
  for (const auto& [role, name] : roles) palette.setColor(role, theme.color(name));
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
    palette.setColor(QPalette::Disabled, role, theme.color("faint"));
  }
  return palette;
}

}  // namespace

Theme& Theme::instance() {
  static auto* theme = new Theme;  // owned by the application
  return *theme;
}

Theme::Theme() : QObject(QApplication::instance()) {
  auto* system = new SystemTheme(this);
  systemIsDark_ = system->isDark();
  connect(system, &SystemTheme::changed, this, [this](bool dark) {
    if (std::exchange(systemIsDark_, dark) != dark && mode_ == Mode::System) apply();
  });
  // Read before there is a window, which would otherwise flash in the wrong colours.
  const QString remembered = readStudioConf().value("theme").toString();
  for (size_t mode = 0; mode < kModeNames.size(); ++mode) {
    if (remembered == kModeNames[mode]) mode_ = static_cast<Mode>(mode);
  }

  QApplication::setStyle(new StudioStyle);
  QFont font = QApplication::font();
  if (QFontDatabase::hasFamily("Inter")) font.setFamily("Inter");
  font.setPointSizeF(9.75);
  font.setStyleStrategy(QFont::NoSubpixelAntialias);
  QApplication::setFont(font);
  apply();
}

void Theme::choose(Mode mode) {
  mode_ = mode;
  apply();
  writeStudioConf({{"theme", kModeNames.at(static_cast<size_t>(mode))}});
}

void Theme::apply() {
  const QJsonObject named =
      QJsonDocument::fromJson(themeFile(isDark() ? "dark.json" : "light.json")).object();
  QString sheet = allStyleSheets();
  for (auto entry = named.begin(); entry != named.end(); ++entry) {
    colors_[entry.key()] = QColor(entry.value().toString());
    sheet.replace("@{" + entry.key() + "}", entry.value().toString());
  }
  QApplication::setPalette(paletteOf(*this));
  qApp->setStyleSheet(sheet);
  emit changed();
}

QColor themeColor(const QString& name, double opacity) {
  QColor color = Theme::instance().color(name);
  color.setAlphaF(static_cast<float>(opacity));
  return color;
}

QString partColor(int place) {
  return QStringList{"accent", "third", "fourth"}.value(place % 3);
}

QString seriesColor(int place) {
  static const QStringList kOfTheme = {"accent", "second", "third", "fourth"};
  if (place < kOfTheme.size()) return kOfTheme[place];
  constexpr int kHues[] = {48, 195, 355, 265, 95, 20};  // between those of the theme
  const int further = place - static_cast<int>(kOfTheme.size());
  const bool isVivid = further < std::ssize(kHues);
  return QColor::fromHsl(kHues[further % std::size(kHues)], isVivid ? 190 : 70,
                         Theme::instance().isDark() ? 160 : 105)
      .name();
}

QFont smallFont() {
  QFont font = QApplication::font();
  font.setPointSizeF(8.25);
  return font;
}

QFont codeFont() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setPointSizeF(9);
  font.setStyleStrategy(QFont::NoSubpixelAntialias);
  return font;
}

}  // namespace calotype::ui
