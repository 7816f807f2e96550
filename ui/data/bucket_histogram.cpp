#include "ui/data/bucket_histogram.h"

#include <QPainter>
#include <QStyledItemDelegate>

#include <algorithm>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

enum BucketRole { kBucketName = Qt::UserRole, kBucketCount, kBucketShare };

constexpr int kTallestBar = 30;

int bucketHeight() {
  return 2 * QFontMetrics(smallFont()).height() + kTallestBar + 8;
}

class BucketBarDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& index) const override {
    return {std::max(44, QFontMetrics(smallFont()).horizontalAdvance(index.data().toString()) + 12),
            bucketHeight()};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const bool isChosen = option.state.testFlag(QStyle::State_Selected);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setFont(smallFont());
    if (isChosen || option.state.testFlag(QStyle::State_MouseOver)) {
      painter->setPen(option.state.testFlag(QStyle::State_HasFocus) ? QPen(themeColor("accent")) : Qt::NoPen);
      painter->setBrush(themeColor(isChosen ? "accentWash" : "hover"));
      painter->drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    }
    const int line = painter->fontMetrics().height();
    const QRect inner = option.rect.adjusted(0, 3, 0, -3);
    const int height = std::max(2, qRound(index.data(kBucketShare).toDouble() * kTallestBar));
    const QRect bar(inner.center().x() - 14, inner.bottom() - line - height, 30, height);
    if (index.row() > 0) painter->fillRect(bar, themeColor("accentFill", isChosen ? 1 : 0.6));
    painter->setPen(themeColor("text"));
    painter->drawText(QRect(inner.left(), bar.top() - line, inner.width(), line), Qt::AlignCenter,
                      index.data(kBucketCount).toString());
    painter->setPen(themeColor(isChosen ? "text" : "muted"));
    painter->drawText(inner, Qt::AlignHCenter | Qt::AlignBottom, index.data().toString());
    painter->restore();
  }
};

}  // namespace

BucketHistogram::BucketHistogram() {
  setAccessibleName(tr("Buckets"));
  setObjectName("bucketHistogram");
  setFlow(LeftToRight);
  setHorizontalScrollMode(ScrollPerPixel);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setAttribute(Qt::WA_Hover);
  setItemDelegate(new BucketBarDelegate(this));
  setFixedHeight(bucketHeight() + 10);  // with room for a scroll bar
}

void BucketHistogram::setBuckets(const QList<DataBucket>& buckets, int64_t samples) {
  const QSignalBlocker quiet(this);
  const auto add = [&](const QString& title, const QString& name, int64_t count, double share) {
    auto* item = new QListWidgetItem(title);
    item->setData(kBucketName, name);
    item->setData(kBucketCount, formatCount(count));
    item->setData(kBucketShare, share);
    const QString told = tr("%1: %2 samples").arg(title, formatCount(count));
    item->setData(Qt::AccessibleTextRole, told);
    item->setToolTip(told);
    addItem(item);
  };
  clear();
  add(tr("All buckets"), {}, samples, 0);
  int64_t most = 1;
  for (const DataBucket& bucket : buckets) most = std::max(most, bucket.samples);
  for (const DataBucket& bucket : buckets) {
    add(QString(bucket.name).replace('x', "×"), bucket.name, bucket.samples,
        static_cast<double>(bucket.samples) / static_cast<double>(most));
  }
  setCurrentRow(0);
}

QString BucketHistogram::bucket() const {
  return currentItem() != nullptr ? currentItem()->data(kBucketName).toString() : QString();
}

}  // namespace calotype::ui
