#include "ui/widgets/icons.h"

#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QSvgRenderer>

#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

class TintedIcon : public QIconEngine {
 public:
  TintedIcon(QByteArray svg, QString color) : svg_(std::move(svg)), color_(std::move(color)) {}

  QIconEngine* clone() const override { return new TintedIcon(svg_, color_); }

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override {
    const QColor color = themeColor(mode == QIcon::Disabled ? "faint" : color_);
    const int side = std::min(rect.width(), rect.height());
    QRect square(0, 0, side, side);
    square.moveCenter(rect.center());
    QSvgRenderer(QByteArray(svg_).replace("currentColor", color.name().toLatin1())).render(painter, square);
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    if (size.isEmpty()) return {};
    QPixmap result(size);
    result.fill(Qt::transparent);
    QPainter painter(&result);
    paint(&painter, result.rect(), mode, state);
    return result;
  }

 private:
  QByteArray svg_;
  QString color_;
};

}  // namespace

QIcon themeIcon(const QString& name, const QString& color) {
  QFile file(":/icons/" + name + ".svg");
  return file.open(QIODevice::ReadOnly) ? QIcon(new TintedIcon(file.readAll(), color)) : QIcon();
}

QIcon applicationIcon() {
  return QIcon(":/icons/calotype.svg");
}

}  // namespace calotype::ui
