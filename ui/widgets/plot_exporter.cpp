#include "ui/widgets/plot_exporter.h"

#include <qcustomplot.h>

#include <QBuffer>
#include <QSvgGenerator>
#include <QTextDocument>

#include "core/curves/curves_csv.h"
#include "ui/models/background.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/file_questions.h"
#include "ui/widgets/plot_card.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kFigureMargin = 8;

QSize figureSize(const QWidget& figure) {
  return figure.size() + 2 * QSize(kFigureMargin, kFigureMargin);
}

void paintFigureLabel(QPainter& painter, const QLabel& label) {
  const QColor color = themeColor(label.property("role") == "heading" ? "text" : "muted");
  if (label.textFormat() == Qt::RichText) {
    QTextDocument text;
    text.setDocumentMargin(0);
    text.setDefaultFont(label.font());
    text.setHtml(QString("<span style='color: %1'>%2</span>").arg(color.name(), label.text()));
    painter.translate(0, (label.height() - text.size().height()) / 2);
    text.drawContents(&painter);
    return;
  }
  painter.setFont(label.font());
  painter.setPen(color);
  painter.drawText(
      label.rect(), static_cast<int>(label.alignment()),
      label.fontMetrics().elidedText(asOneLine(label.text()), Qt::ElideRight, label.width() + 1));
}

void paintFigure(QCPPainter& painter, const QWidget& figure) {
  painter.fillRect(QRect({}, figureSize(figure)), themeColor("surface"));
  const auto paintAt = [&](const QWidget* widget, const auto& paint) {
    if (!widget->isVisible()) return;
    painter.save();
    painter.translate(widget->mapTo(&figure, QPoint(kFigureMargin, kFigureMargin)));
    paint();
    painter.restore();
  };
  for (const QLabel* label : figure.findChildren<QLabel*>())
    paintAt(label, [&] { paintFigureLabel(painter, *label); });
  for (QCustomPlot* plot : figure.findChildren<QCustomPlot*>())
    paintAt(plot, [&] { plot->toPainter(&painter); });
}

QImage figureAsPixels(const QWidget& figure) {
  const double ratio = std::max(2.0, figure.devicePixelRatioF());
  QImage image(figureSize(figure) * ratio, QImage::Format_RGB32);
  image.setDevicePixelRatio(ratio);
  QCPPainter painter(&image);
  paintFigure(painter, figure);
  painter.end();
  return image;
}

QByteArray figureAsVectors(const QWidget& figure) {
  QBuffer bytes;
  QSvgGenerator svg;
  svg.setOutputDevice(&bytes);
  svg.setResolution(figure.logicalDpiY());  // or the text would not fit its places
  svg.setSize(figureSize(figure));
  svg.setViewBox(QRect({}, figureSize(figure)));
  svg.setTitle("Calotype");
  svg.setDescription(PlotExporter::tr("Training curves"));
  QCPPainter painter(&svg);
  painter.setMode(QCPPainter::pmVectorized);
  paintFigure(painter, figure);
  painter.end();
  return bytes.data();
}

}  // namespace

PlotExporter::PlotExporter() : Banner(tr("Export")) {
  addCloseButton();
}

void PlotExporter::ask(const QString& name, const Subject& subject) {
  QFileDialog* dialog = askForPath(
      this,
      {.kind = FileQuestion::Kind::NewFile,
       .title = tr("Export the plots"),
       .name = name + ".png",
       .filters = {tr("Picture (*.png)"), tr("Vector drawing (*.svg)"), tr("Table of every step (*.csv)")},
       .suffix = "png"},
      [this, subject](const QString& file) { save(file, subject); });
  connect(dialog, &QFileDialog::filterSelected, dialog,
          [dialog](const QString& filter) { dialog->setDefaultSuffix(filter.section('.', -1).left(3)); });
}

void PlotExporter::save(const QString& file, const Subject& subject) {
  if (!subject.figure) return;
  const fs::path path = toPath(file);
  const QString format = toQt(path.extension()).toLower();
  std::function<void()> write;
  if (format == ".csv") {
    write = [path, runs = subject.runs, isHeatMap = subject.isHeatMap] {
      isHeatMap ? write_heat_map_csv(runs, path) : write_curves_csv(runs, path);
    };
  } else if (format == ".svg") {
    write = [path, svg = figureAsVectors(*subject.figure)] {
      write_file_atomically(path, svg.toStdString());
    };
  } else if (format == ".png") {
    write = [path, image = figureAsPixels(*subject.figure)] {
      QBuffer png;
      if (!image.save(&png, "PNG")) throw std::runtime_error("the picture is too large");
      write_file_atomically(path, png.data().toStdString());
    };
  } else {
    return present(Tone::Error,
                   tr("Nothing was exported: the name of %1 must end in .png, .svg or .csv.").arg(file));
  }
  present(Tone::Info, tr("Writing %1…").arg(file));
  runInBackground(
      this, write, [this, file] { present(Tone::Info, tr("Exported to %1").arg(file)); },
      [this, file](const QString& message) {
        present(Tone::Error, tr("Could not export to %1. %2").arg(file, asSentence(message)));
      });
}

}  // namespace calotype::ui
