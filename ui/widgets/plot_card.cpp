#include "ui/widgets/plot_card.h"

#include <qcustomplot.h>

#include "ui/widgets/theme.h"

namespace calotype::ui {

PlotCard::PlotCard(const QString& title)
    : plot_(new QCustomPlot),
      heading_(new ElidedLabel("heading")),
      reading_(new ElidedLabel("muted")),
      legend_(makeLabel({}, "help")),
      note_(new QCPItemText(plot_)),
      bubble_(new QCPItemText(plot_)) {
  setProperty("role", "card");
  setTitle(title);
  reading_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  legend_->setTextFormat(Qt::RichText);  // our own words only
  legend_->hide();
  QHBoxLayout* header = makeRow({heading_, legend_});
  header->addWidget(reading_, 1);
  header->setContentsMargins(7, 0, 7, 0);
  QVBoxLayout* column = makeColumn({}, 2);
  column->setContentsMargins(4, 9, 4, 4);
  column->addLayout(header);
  column->addWidget(plot_, 1);
  setLayout(column);

  plot_->setMinimumSize(90, 50);
  plot_->setFocusPolicy(Qt::NoFocus);
  plot_->installEventFilter(this);

  plot_->setPlottingHint(QCP::phFastPolylines);
  plot_->axisRect()->setMinimumMargins({8, 8, 12, 4});
  for (QCPAxis* axis : {plot_->xAxis, plot_->yAxis}) {
    axis->setTickLabelFont(smallFont());
    axis->setTickLabelPadding(4);
    axis->setNumberFormat("g");  // 2e-3 as it is typed, not as a power
    axis->setSubTicks(false);
    axis->setTickPen(Qt::NoPen);
    axis->grid()->setZeroLinePen(Qt::NoPen);
  }
  plot_->xAxis->grid()->setVisible(false);
  plot_->yAxis->setBasePen(Qt::NoPen);

  note_->position->setType(QCPItemPosition::ptViewportRatio);
  note_->position->setCoords(0.5, 0.45);
  bubble_->position->setType(QCPItemPosition::ptAbsolute);
  bubble_->setLayer("overlay");
  bubble_->setPadding({6, 3, 6, 3});
  bubble_->setTextAlignment(Qt::AlignLeft);
  bubble_->setVisible(false);
  for (QCPItemText* text : {note_, bubble_}) {
    text->setFont(smallFont());
    text->setClipToAxisRect(false);
  }
  applyTheme();
  connect(&Theme::instance(), &Theme::changed, this, &PlotCard::applyTheme);
}

void PlotCard::applyTheme() {
  plot_->setBackground(themeColor("surface"));
  plot_->xAxis->setBasePen(QPen(themeColor("outline"), 0));
  plot_->yAxis->grid()->setPen(QPen(themeColor("grid"), 1));
  for (QCPAxis* axis : {plot_->xAxis, plot_->yAxis}) axis->setTickLabelColor(themeColor("muted"));
  note_->setColor(themeColor("muted"));
  bubble_->setColor(themeColor("surface"));
  bubble_->setBrush(themeColor("text", 0.92));
  replot();
}

QWidget* PlotCard::canvas() const {
  return plot_;
}

void PlotCard::setTitle(const QString& title) {
  setAccessibleName(title);
  heading_->setText(title);
}

void PlotCard::setReading(const QString& text) {
  reading_->setText(text);
  setAccessibleDescription(text);
}

void PlotCard::setEmptyNote(const QString& note) {
  note_->setText(note);
  for (QCPAxis* axis : {plot_->xAxis, plot_->yAxis}) axis->setVisible(note.isEmpty());
}

void PlotCard::setBubble(const QString& text, double x, double top) {
  bubble_->setVisible(!text.isEmpty());
  bubble_->setText(text);
  const double width = QFontMetricsF(smallFont()).size(0, text).width() + 12;
  const double left = x + 8 + width <= plot_->width() ? x + 8 : std::max(0.0, x - 8 - width);
  bubble_->setPositionAlignment(Qt::AlignLeft | Qt::AlignTop);
  bubble_->position->setCoords(left, top);
}

void PlotCard::raiseBubble() {
  bubble_->setLayer("overlay");
}

void PlotCard::setLegend(const QString& entries) {
  legend_->setText(entries);
  legend_->setVisible(!entries.isEmpty());
}

QString PlotCard::legendEntry(const QString& color, const QString& sign, const QString& text) {
  return QString("&nbsp;<span style='color: %1'>%2</span> %3&nbsp;")
      .arg(themeColor(color).name(), sign, text);
}

void PlotCard::setPercentAxis() {
  const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
  ticker->setTicks({{0, "0"}, {0.5, "50%"}, {1, "100%"}});
  plot_->yAxis->setTicker(ticker);
}

void PlotCard::replot() {
  plot_->setBufferDevicePixelRatio(devicePixelRatioF());  // the window may have moved to another screen
  plot_->setPlottingHint(QCP::phCacheLabels, devicePixelRatioF() == 1);  // they blur at fractional scales
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

void PlotCard::replotOverlay() {
  plot_->layer("overlay")->replot();
}

bool PlotCard::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::MouseMove) hover(static_cast<QMouseEvent*>(event)->position());
  if (event->type() == QEvent::Leave) hover(std::nullopt);
  return QFrame::eventFilter(watched, event);
}

}  // namespace calotype::ui
