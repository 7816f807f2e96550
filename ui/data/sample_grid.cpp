#include "ui/data/sample_grid.h"

#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include <algorithm>

#include "ui/data/crop_view.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kTilePadding = 5;
/// From here on a score is marked, in standard deviations.
constexpr double kSuspectScore = 1.5;

int tileTextHeight() {
  return 2 * QFontMetrics(smallFont()).height() + 3;
}

void paintBadge(QPainter& painter, const QRect& picture, Qt::Alignment corner, const QString& text,
                bool warns) {
  const QSize size = painter.fontMetrics().size(Qt::TextSingleLine, text) + QSize(8, 1);
  const QRect badge = QStyle::alignedRect(Qt::LeftToRight, corner, size, picture.adjusted(3, 3, -3, -3));
  painter.setPen(Qt::NoPen);
  painter.setBrush(warns ? themeColor("dangerWash") : themeColor("surface", 0.88));
  painter.drawRoundedRect(badge, 4, 4);
  painter.setPen(themeColor(warns ? "danger" : "text"));
  painter.drawText(badge, Qt::AlignCenter, text);
}

class SampleTileDelegate : public QStyledItemDelegate {
 public:
  explicit SampleTileDelegate(SampleGrid* grid) : QStyledItemDelegate(grid), grid_(grid) {}

  QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
    return grid_->gridSize();
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setFont(smallFont());
    if (option.state.testAnyFlags(QStyle::State_Selected | QStyle::State_MouseOver)) {
      painter->setPen(option.state.testFlag(QStyle::State_HasFocus) ? QPen(themeColor("accent")) : Qt::NoPen);
      painter->setBrush(themeColor(option.state.testFlag(QStyle::State_Selected) ? "accentWash" : "hover"));
      painter->drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    }
    const QRect inner = option.rect.adjusted(kTilePadding, kTilePadding, -kTilePadding, -kTilePadding);
    const QRect square(inner.topLeft(), QSize(inner.width(), inner.width()));
    painter->fillRect(square, themeColor("grid"));
    if (const SampleTile* tile = grid_->samples().tileAt(index.row())) {
      paintPicture(*painter, square, *tile);
      paintTexts(*painter, inner.adjusted(0, square.height() + 3, 0, 0), tile->facts);
    }
    painter->restore();
  }

 private:
  void paintPicture(QPainter& painter, const QRect& square, const SampleTile& tile) const {
    const SampleFacts& facts = tile.facts;
    if (tile.picture.isNull()) {
      themeIcon("warning", "warning")
          .paint(&painter, QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter, {20, 20}, square));
    } else {
      drawSamplePicture(painter, square, tile.picture);
    }
    if (const std::optional<double> score = facts.*grid_->labels().score)
      paintBadge(painter, square, Qt::AlignTop | Qt::AlignRight, deviationText(*score),
                 *score >= kSuspectScore);
    if (facts.split != "training") {
      paintBadge(painter, square, Qt::AlignBottom | Qt::AlignLeft,
                 facts.split == "validation" ? SampleGrid::tr("Held out") : SampleGrid::tr("Left out"),
                 false);
    }
    if (facts.frames > 1)
      paintBadge(painter, square, Qt::AlignTop | Qt::AlignLeft, QString("▶ %1").arg(facts.frames), false);
  }

  void paintTexts(QPainter& painter, const QRect& place, const SampleFacts& facts) const {
    const bool showsCaption = grid_->labels().prefersCaptions || facts.className.isEmpty();
    const QString label = asOneLine(showsCaption ? facts.caption : facts.className);
    const QFontMetrics metrics = painter.fontMetrics();
    painter.setPen(themeColor(label.isEmpty() ? "faint" : "text"));
    painter.drawText(place, Qt::AlignTop | Qt::TextSingleLine,
                     metrics.elidedText(label.isEmpty() ? SampleGrid::tr("No caption") : label,
                                        Qt::ElideRight, place.width()));
    painter.setPen(themeColor("muted"));
    painter.drawText(place.adjusted(0, metrics.height(), 0, 0), Qt::AlignTop | Qt::TextSingleLine,
                     metrics.elidedText(asOneLine(facts.name), Qt::ElideLeft, place.width()));
  }

  SampleGrid* grid_;
};

}  // namespace

SampleGrid::SampleGrid(SampleModel* samples) : samples_(samples) {
  setAccessibleName(tr("Dataset samples"));
  setProperty("role", "bare");
  setFlow(LeftToRight);
  setWrapping(true);
  setResizeMode(Adjust);
  setUniformItemSizes(true);
  setVerticalScrollMode(ScrollPerPixel);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);  // or the columns would change as it came and went
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setAttribute(Qt::WA_Hover);
  setItemDelegate(new SampleTileDelegate(this));
  setModel(samples);
  fitColumns();
}

void SampleGrid::setTileWidth(int width) {
  tileWidth_ = width;
  fitColumns();
  scrollTo(currentIndex());
}

void SampleGrid::setLabels(const Labels& labels) {
  labels_ = labels;
  viewport()->update();
}

void SampleGrid::fitColumns() {
  const int room = std::max(tileWidth_, viewport()->width() - 2);
  const int width = room / (room / tileWidth_);
  setGridSize({width, width + tileTextHeight()});
}

void SampleGrid::resizeEvent(QResizeEvent* event) {
  fitColumns();
  QListView::resizeEvent(event);
}

void SampleGrid::updateGeometries() {
  QListView::updateGeometries();
  verticalScrollBar()->setSingleStep(gridSize().height() / 3);  // a row for each notch of the wheel
}

void SampleGrid::paintEvent(QPaintEvent* event) {
  QListView::paintEvent(event);
  const QSize tile = gridSize();
  const int columns = std::max(1, viewport()->width() / tile.width());
  samples_->setSight(verticalOffset() / tile.height() * columns,
                     (viewport()->height() / tile.height() + 2) * columns,
                     qRound((tile.width() - 2 * kTilePadding) * devicePixelRatio()));
}

}  // namespace calotype::ui
