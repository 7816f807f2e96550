#include "ui/compare/compare_viewer.h"

#include <QDesktopServices>
#include <QKeyEvent>
#include <QStylePainter>
#include <QStyledItemDelegate>
#include <QUrl>

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

/// Columns differ at the ends of their titles, so a long one loses its start.
class ColumnBox : public QComboBox {
 public:
  explicit ColumnBox(const QString& name) {
    setAccessibleName(name);
    setItemDelegate(new QStyledItemDelegate(this));
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QStyleOptionComboBox option;
    initStyleOption(&option);
    const QRect field =
        style()->subControlRect(QStyle::CC_ComboBox, &option, QStyle::SC_ComboBoxEditField, this);
    option.currentText = fontMetrics().elidedText(currentText(), Qt::ElideLeft, field.width() - 4);
    QStylePainter painter(this);
    painter.setPen(palette().color(QPalette::Text));
    painter.drawComplexControl(QStyle::CC_ComboBox, option);
    painter.drawControl(QStyle::CE_ComboBoxLabel, option);
  }
};

}  // namespace

CompareViewer::CompareViewer(CompareModel* model)
    : model_(model),
      views_(makeSegments(tr("View"),
                          {tr("Grid"), tr("Wipe"), tr("Difference"), tr("Blind vote"), tr("Weights")})),
      stack_(new QStackedWidget),
      table_(new CompareTable(model, &lens_)),
      wipe_(new PairCanvas(tr("Wipe from A to B"), PairCanvas::Mode::Wipe, model, &lens_)),
      difference_(new PairCanvas(tr("Difference of A and B"), PairCanvas::Mode::Difference, model, &lens_)),
      vote_(new VotePanel(model, &lens_)),
      weights_(new WeightPlot),
      first_(new ColumnBox(tr("Column A"))),
      second_(new ColumnBox(tr("Column B"))),
      row_(makeComboBox(tr("Row"))),
      strip_(makeSegments(tr("Trajectories show"), {tr("Estimate"), tr("State")})),
      step_(makeSlider(tr("Denoising step"))),
      stepText_(makeLabel({}, "help")),
      player_(new ClipPlayer),
      openClip_(makeIconButton(tr("Open the chosen clip"), themeIcon("film"))) {
  for (QWidget* view :
       std::initializer_list<QWidget*>{table_, makeWipeView(), makeDifferenceView(), vote_, weights_})
    stack_->addWidget(view);
  zoomTools_ = makeZoomTools();
  pairTools_ = makePairTools();
  timeTools_ = makeTimeTools();
  QFrame* card = makeFrame("card");
  card->setLayout(makeColumn({pairTools_, stack_}));
  card->layout()->setContentsMargins(8, 8, 8, 8);
  row_->setMaximumWidth(420);
  QHBoxLayout* tools = makeRow({views_, row_, nullptr, zoomTools_});
  tools->setStretch(1, 100);
  QWidget* top = makeHolder(tools);
  top->setMinimumHeight(kFieldHeight);
  QVBoxLayout* column = makeColumn({top, card, timeTools_});
  column->setStretch(1, 1);
  setLayout(column);

  for (int view = Grid; view <= Weights; ++view) {
    const QKeySequence keys(QString("Alt+%1").arg(view + 1));
    views_->setTabToolTip(view, keys.toString(QKeySequence::NativeText));
    connect(makeAction(this, views_->tabText(view), {}, keys), &QAction::triggered, this, [this, view] {
      setView(view);
      const std::array<QWidget*, 5> targets = {table_, wipe_, difference_, views_, weights_->canvas()};
      targets.at(view)->setFocus();
    });
  }
  connect(views_, &QTabBar::currentChanged, this, &CompareViewer::showControls);
  connect(vote_, &VotePanel::votingChanged, this, &CompareViewer::showControls);
  connect(table_->selectionModel(), &QItemSelectionModel::currentChanged, this,
          [this](const QModelIndex& cell) {
            if (cell.isValid()) row_->setCurrentIndex(cell.row());
          });
  connect(table_, &QTableView::activated, this, [this](const QModelIndex& cell) {
    if (cell.column() != first_->currentIndex()) second_->setCurrentIndex(cell.column());
    setView(Wipe);
    wipe_->setFocus();
  });
  connect(model, &CompareModel::modelReset, this, &CompareViewer::listChoices);
  connect(model, &CompareModel::picturesArrived, this, &CompareViewer::showLengths);
  connect(model, &CompareModel::modelReset, this, &CompareViewer::showWeights);
  connect(model, &CompareModel::activityChanged, this, [this] {
    if (!model_->isBusy()) showWeights();
  });
  showControls();
  showLengths();
}

QWidget* CompareViewer::makeWipeView() {
  QSlider* slider = makeSlider(tr("Wipe"));
  slider->setRange(0, 1000);
  slider->setSingleStep(20);
  slider->setPageStep(250);
  slider->setValue(500);
  connect(slider, &QSlider::valueChanged, wipe_, [this](int place) { wipe_->setWipe(place / 1000.0); });
  connect(wipe_, &PairCanvas::wiped, slider,
          [slider](double share) { slider->setValue(qRound(1000 * share)); });
  QHBoxLayout* row =
      makeRow({nullptr, makeLabel(tr("A"), "heading"), slider, makeLabel(tr("B"), "heading"), nullptr});
  row->setStretch(2, 2);
  return makeHolder(makeColumn({wipe_, makeHolder(row)}));
}

QWidget* CompareViewer::makeDifferenceView() {
  QTabBar* gain = makeSegments(tr("Gain"), {"1×", "2×", "4×", "8×", "16×"});
  QLabel* mean = makeLabel({}, "muted");
  connect(gain, &QTabBar::currentChanged, difference_,
          [this](int power) { difference_->setGain(1 << power); });
  const auto showMean = [mean](double levels) {
    mean->setText(levels < 0 ? QString() : tr("Mean difference %1 of 255").arg(levels, 0, 'f', 2));
  };
  connect(difference_, &PairCanvas::measured, mean, showMean,
          Qt::QueuedConnection);  // it comes while painting
  gain->setCurrentIndex(2);
  return makeHolder(
      makeColumn({difference_, makeHolder(makeRow({makeLabel(tr("Gain"), "muted"), gain, nullptr, mean}))}));
}

QWidget* CompareViewer::makeZoomTools() {
  QAction* out = makeAction(this, tr("Zoom out"), themeIcon("minus"), QKeySequence::ZoomOut);
  QAction* in = makeAction(this, tr("Zoom in"), themeIcon("plus"), QKeySequence::ZoomIn);
  QAction* fit = makeAction(this, tr("Show whole pictures"), themeIcon("fit"), tr("Ctrl+0"));
  QLabel* zoom = makeLabel("1×", "help");
  zoom->setAlignment(Qt::AlignCenter);
  zoom->setMinimumWidth(36);
  connect(out, &QAction::triggered, this, [this] { lens_.magnify(1 / Lens::kZoomStep); });
  connect(in, &QAction::triggered, this, [this] { lens_.magnify(Lens::kZoomStep); });
  connect(fit, &QAction::triggered, &lens_, &Lens::showAll);
  connect(&lens_, &Lens::changed, zoom,
          [this, zoom] { zoom->setText(QString("%1×").arg(lens_.zoom(), 0, 'g', 2)); });
  return makeHolder(makeRow({makeIconButton(out), zoom, makeIconButton(in), makeIconButton(fit)}, 2));
}

QWidget* CompareViewer::makePairTools() {
  for (QComboBox* box : {first_, second_, row_}) {
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    connect(box, &QComboBox::currentIndexChanged, this, &CompareViewer::showPair);
  }
  return makeHolder(makeRow({makeLabel(tr("A"), "heading"), first_, makeLabel(tr("B"), "heading"), second_}));
}

QWidget* CompareViewer::makeTimeTools() {
  stepText_->setMinimumWidth(100);
  step_->setRange(0, 0);
  step_->setPageStep(2);
  trajectoryTools_ = makeHolder(makeRow({strip_, step_, stepText_}));
  connect(strip_, &QTabBar::currentChanged, this, &CompareViewer::showMoment);
  connect(step_, &QSlider::valueChanged, this, &CompareViewer::showMoment);
  connect(player_, &ClipPlayer::frameChanged, this, &CompareViewer::showMoment);
  connect(openClip_, &QToolButton::clicked, this, &CompareViewer::openClip);
  QHBoxLayout* row = makeRow({trajectoryTools_, player_, openClip_});
  row->setStretch(0, 3);
  row->setStretch(1, 2);
  return makeHolder(row);
}

/// Each box keeps its choice if the new grid has it too. B is otherwise the last column.
void CompareViewer::listChoices() {
  for (QComboBox* box : {first_, second_, row_}) {
    const Qt::Orientation side = box == row_ ? Qt::Vertical : Qt::Horizontal;
    const QString before = box->currentText();
    box->clear();
    for (int at = 0; at < (box == row_ ? model_->rowCount() : model_->columnCount()); ++at) {
      box->addItem(asOneLine(model_->headerData(at, side, Qt::AccessibleTextRole).toString()));
      box->setItemData(at, model_->headerData(at, side, Qt::ToolTipRole), Qt::ToolTipRole);
    }
    box->setCurrentIndex(box == second_ ? box->findText(before) : std::max(0, box->findText(before)));
  }
  if (second_->currentIndex() < 0 || second_->currentIndex() == first_->currentIndex())
    second_->setCurrentIndex(first_->currentIndex() + 1 == second_->count() ? 0 : second_->count() - 1);
}

void CompareViewer::showPair() {
  for (PairCanvas* canvas : {wipe_, difference_})
    canvas->setPair(row_->currentIndex(), first_->currentIndex(), second_->currentIndex());
  vote_->setColumns(first_->currentIndex(), second_->currentIndex());
}

void CompareViewer::showControls() {
  const bool isBlind = view() == Vote && vote_->isVoting();
  const bool showsPictures = view() < Vote || isBlind;
  stack_->setCurrentIndex(view());
  pairTools_->setVisible(view() != Grid && view() != Weights && !isBlind);
  row_->setVisible(view() == Wipe || view() == Difference);
  zoomTools_->setVisible(showsPictures);
  timeTools_->setVisible(showsPictures);
  openClip_->setVisible(view() == Grid && model_->longestClip().clip_frames > 1);
}

void CompareViewer::showLengths() {
  const int last = std::max(0, static_cast<int>(model_->longestTrajectory().frames.size()) - 1);
  const bool wasFinished = step_->value() == step_->maximum();
  step_->setMaximum(last);
  if (wasFinished) step_->setValue(last);
  trajectoryTools_->setVisible(last > 0);
  player_->setClip(static_cast<int>(model_->longestClip().clip_frames), model_->longestClip().frame_rate);
  showMoment();
}

void CompareViewer::showMoment() {
  const std::vector<TrajectoryFrame>& kept = model_->longestTrajectory().frames;
  Moment moment = {.showsState = strip_->currentIndex() == 1, .frame = player_->frame()};
  stepText_->setText(tr("Finished"));
  if (step_->value() + 1 < std::ssize(kept)) {
    const int64_t step = kept[step_->value()].step;
    moment.share = static_cast<double>(step) / static_cast<double>(kept.back().step);
    stepText_->setText(model_->hasUnlikeTrajectories()
                           ? tr("%1% of the steps").arg(qRound(100 * moment.share))
                           : tr("Step %1 of %2").arg(step).arg(kept.back().step));
  }
  lens_.setMoment(moment);
}

void CompareViewer::showWeights() {
  const WeightChange& change = model_->grid().weight_change;
  weights_->setChange(change,
                      change.reference.empty()
                          ? tr("Measured once every cell is drawn")
                          : tr("Every column has the same weights. Add another checkpoint, or the base."));
}

void CompareViewer::openClip() {
  const QModelIndex chosen = table_->currentIndex();
  const CellPictures* cell = model_->pictures(std::max(0, chosen.row()), std::max(0, chosen.column()));
  if (cell != nullptr && !cell->clipFile.isEmpty())
    QDesktopServices::openUrl(QUrl::fromLocalFile(cell->clipFile));
}

void CompareViewer::keyPressEvent(QKeyEvent* event) {
  const int way = int{event->key() == Qt::Key_Period} - int{event->key() == Qt::Key_Comma};
  if (event->key() == Qt::Key_Space) {
    player_->toggle();
  } else if (way != 0) {
    step_->setValue(step_->value() + way);
  } else if (!lens_.steer(event, {})) {
    QWidget::keyPressEvent(event);
  }
}

}  // namespace calotype::ui
