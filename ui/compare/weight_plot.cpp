#include "ui/compare/weight_plot.h"

#include <qcustomplot.h>

#include <QRegularExpression>

#include <cmath>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kMostChangeRows = 5;

QString changeText(double share) {
  return std::isfinite(share) ? formatNumber(roughly(100 * share)) + '%' : "–";
}

class PercentTicker : public QCPAxisTicker {
 protected:
  QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
    return changeText(tick);
  }
};

}  // namespace

WeightPlot::WeightPlot()
    : PlotCard(tr("Weight change by layer")),
      table_(new RowTable(tr("Weight changes"), {{tr("Weights"), Qt::AlignLeft, true},
                                                 {tr("All changed layers"), Qt::AlignRight},
                                                 {tr("Chosen layer"), Qt::AlignRight},
                                                 {tr("Most changed"), Qt::AlignLeft, true}})),
      cursor_(new QCPItemStraightLine(&plot())) {
  setProperty("role", "");
  layout()->addWidget(table_);
  named(canvas(), tr("Layers"))->setFocusPolicy(Qt::StrongFocus);
  plot().yAxis->setTicker(QSharedPointer<PercentTicker>::create());
  cursor_->setLayer("overlay");
  connect(&Theme::instance(), &Theme::changed, this, &WeightPlot::drawLines);
}

void WeightPlot::setChange(const WeightChange& change, const QString& absence) {
  change_ = change;
  setEmptyNote(change.columns.empty()  ? absence
               : change.layers.empty() ? tr("No layer is known to differ")
                                       : QString());
  table_->setVisible(!change.columns.empty());
  const int rows = std::min(static_cast<int>(change.columns.size()), kMostChangeRows);
  table_->setFixedHeight((rows + 1) * (fontMetrics().height() + 18));
  drawLines();
}

void WeightPlot::drawLines() {
  plot().clearGraphs();
  double highest = 0;
  for (size_t series = 0; series < change_.columns.size(); ++series) {
    QCPGraph* line = plot().addGraph();
    const QColor color = themeColor(seriesColor(static_cast<int>(series)));
    line->setPen(QPen(color, 1.5));
    line->setScatterStyle({QCPScatterStyle::ssDisc, color, 3});
    for (const double share : change_.columns[series].layers) {
      line->addData(line->dataCount(), share);
      highest = std::fmax(highest, share);
    }
  }
  plot().xAxis->setRange(-0.5, static_cast<double>(std::max<size_t>(1, change_.layers.size())) - 0.5);
  plot().yAxis->setRange(0, highest > 0 ? 1.1 * highest : 1);
  cursor_->setPen(QPen(themeColor("faint"), 1));
  cursor_->setVisible(!change_.layers.empty());
  labelLayers();
  chooseLayer(layer_);
  replot();
}

/// A tick where a block or another group of layers starts, if there is room for its name.
void WeightPlot::labelLayers() {
  static const QRegularExpression kGroup(R"(^.*?\.\d+|^[^.]*)");
  const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
  const double room = canvas()->width() - 70;
  double free = -40;
  QString lastGroup;
  for (size_t layer = 0; layer < change_.layers.size(); ++layer) {
    const QString group = kGroup.match(toQt(change_.layers[layer])).captured();
    const double x = room * static_cast<double>(layer) / static_cast<double>(change_.layers.size());
    const double half = QFontMetricsF(smallFont()).horizontalAdvance(group) / 2;
    if (std::exchange(lastGroup, group) == group || x - half < free || x + half > room) continue;
    ticker->addTick(static_cast<double>(layer), group);
    free = x + half + 12;
  }
  plot().xAxis->setTicker(ticker);
  plot().xAxis->grid()->setPen(QPen(themeColor("grid"), 1));
  plot().xAxis->grid()->setVisible(true);
}

void WeightPlot::chooseLayer(int layer) {
  layer_ = std::clamp(layer, 0, std::max(0, static_cast<int>(change_.layers.size()) - 1));
  cursor_->point1->setCoords(layer_, 0);
  cursor_->point2->setCoords(layer_, 1);
  setReading(change_.layers.empty()
                 ? QString()
                 : tr("%1, against %2").arg(toQt(change_.layers[layer_]), toQt(change_.reference)));
  QList<RowTable::Row> rows;
  for (const ColumnChange& column : change_.columns) {
    RowTable::Row row = {QString::number(column.column),
                         {{"■ " + toQt(column.title), seriesColor(static_cast<int>(rows.size()))}}};
    if (!column.problem.empty() || column.total == 0) {
      row.cells +=
          {{}, {}, {column.problem.empty() ? tr("The same weights.") : toQt(column.problem), "muted"}};
    } else {
      const auto most =
          std::ranges::max_element(column.layers, {}, [](double share) { return std::fmax(share, 0); });
      row.cells +=
          {{changeText(column.total)},
           {changeText(column.layers[layer_])},
           {tr("%1 in %2").arg(changeText(*most), toQt(change_.layers[most - column.layers.begin()]))}};
    }
    rows << row;
  }
  table_->setRows(rows);
  replotOverlay();
}

void WeightPlot::hover(std::optional<QPointF> position) {
  if (position) chooseLayer(qRound(plot().xAxis->pixelToCoord(position->x())));
}

bool WeightPlot::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::Resize) labelLayers();
  if (event->type() == QEvent::KeyPress) {
    const int key = static_cast<QKeyEvent*>(event)->key();
    const int way = int{key == Qt::Key_Right} - int{key == Qt::Key_Left};
    if (way != 0) {
      chooseLayer(layer_ + way);
      return true;
    }
  }
  return PlotCard::eventFilter(watched, event);
}

}  // namespace calotype::ui
