#include "ui/data/sample_browser.h"

#include <algorithm>

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr int kNewsMilliseconds = 3000;

}  // namespace

SampleBrowser::SampleBrowser(DataService* service)
    : service_(service),
      samples_(service),
      search_(makeLineEdit(tr("Search the samples"), tr("Search names, captions and classes"))),
      only_(makeComboBox(tr("Samples shown"))),
      order_(makeComboBox(tr("Order of samples"))),
      size_(makeSlider(tr("Thumbnail size"))),
      buckets_(new BucketHistogram),
      grid_(new SampleGrid(&samples_)),
      empty_(new EmptyState("picture")),
      count_(new ElidedLabel("help")),
      update_(makeButton(tr("Update the ranking"), themeIcon("newest"), "flat")),
      pane_(new SamplePane(service)),
      splitter_(new QSplitter) {
  only_->addItem(tr("All samples"), "");
  only_->addItem(tr("Training"), "training");
  only_->addItem(tr("Held out"), "validation");
  only_->addItem(tr("With a mask"), "masked");
  only_->addItem(tr("Without a caption"), "uncaptioned");
  order_->addItem(tr("Dataset order"), "");
  order_->addItem(tr("Highest loss first"), "loss");
  order_->addItem(tr("Worst caption first"), "mismatch");
  size_->setRange(72, 320);
  size_->setSingleStep(16);
  size_->setPageStep(48);
  makeLayout();

  connect(search_, &QLineEdit::textChanged, this, &SampleBrowser::askForList);
  connect(search_, &QLineEdit::returnPressed, grid_, qOverload<>(&QWidget::setFocus));
  connect(only_, &QComboBox::currentIndexChanged, this, &SampleBrowser::askForList);
  connect(order_, &QComboBox::currentIndexChanged, this, &SampleBrowser::askForList);
  connect(buckets_, &QListWidget::currentRowChanged, this, &SampleBrowser::askForList);
  connect(size_, &QSlider::valueChanged, grid_, &SampleGrid::setTileWidth);
  connect(update_, &QPushButton::clicked, this, &SampleBrowser::askForNewestRanking);
  connect(grid_->selectionModel(), &QItemSelectionModel::currentChanged, this,
          [this](const QModelIndex& index) {
            if (index.isValid() && samples_.idAt(index.row()) != pane_->sample())
              pane_->showSample(samples_.idAt(index.row()));
          });
  connect(grid_, &QListView::activated, &editor(), &CaptionEditor::beginEditing);
  connect(&editor(), &CaptionEditor::saved, &samples_, &SampleModel::renewTiles);
  connect(&news_, &QTimer::timeout, this, &SampleBrowser::lookForNews);
  connect(makeAction(this, tr("Search the samples"), {}, QKeySequence::Find), &QAction::triggered, this,
          [this] {
            search_->setFocus();
            search_->selectAll();
          });
  for (const auto& [keys, step] : {std::pair("Alt+Down", 1), std::pair("Alt+Up", -1)}) {
    const QAction* action =
        makeAction(this, step > 0 ? tr("Next sample") : tr("Previous sample"), {}, QKeySequence(keys));
    connect(action, &QAction::triggered, this, [this, by = step] {
      if (const QModelIndex next = samples_.index(grid_->currentIndex().row() + by); next.isValid())
        grid_->setCurrentIndex(next);
    });
  }
  size_->setValue(112);
}

void SampleBrowser::makeLayout() {
  size_->setFixedWidth(110);
  size_->setToolTip(size_->accessibleName());
  empty_->hide();
  update_->hide();
  QHBoxLayout* filters = makeRow({search_, only_, order_}, 6);
  filters->setStretch(0, 1);
  QHBoxLayout* footer = makeRow({count_, update_, size_});
  footer->setStretch(0, 1);
  footer->setContentsMargins(5, 0, 10, 0);
  QVBoxLayout* inside = makeColumn({buckets_, makeFrame("rule")}, 4);
  inside->addWidget(grid_, 1);
  inside->addWidget(empty_, 1);
  inside->addLayout(footer);
  inside->setContentsMargins(8, 8, 4, 6);
  QFrame* card = makeFrame("card");
  card->setLayout(inside);
  QVBoxLayout* left = makeColumn({card});
  left->insertLayout(0, filters);
  splitter_->addWidget(makeHolder(left));
  splitter_->addWidget(pane_);
  splitter_->setChildrenCollapsible(false);
  splitter_->setHandleWidth(10);
  splitter_->setSizes({6800, 3200});
  setLayout(makeColumn({splitter_}));
}

void SampleBrowser::showDataset(const DataSummary& summary) {
  summary_ = summary;
  isListing_ = false;
  samples_.clear();
  pane_->reset(summary);
  buckets_->setBuckets(summary.buckets, summary.total);
  update_->hide();
  count_->setText(tr("Listing the samples…"));
  summary.total > 0 ? news_.start(kNewsMilliseconds) : news_.stop();
  askForList();
}

void SampleBrowser::sortByMismatch() {
  const QSignalBlocker quiet(order_);
  order_->setCurrentIndex(kMismatchOrder);
  askForNewestRanking();
}

void SampleBrowser::askForNewestRanking() {
  wantsNewestRanking_ = true;
  update_->hide();
  askForList();
}

void SampleBrowser::askForList() {
  isListStale_ = isListing_;
  if (summary_.total == 0 || std::exchange(isListing_, true)) return;
  const bool renews = std::exchange(wantsNewestRanking_, false);
  service_->ask(
      {{"ask", "list"},
       {"search", search_->text().toStdString()},
       {"bucket", buckets_->bucket().toStdString()},
       {"only", only_->currentData().toString().toStdString()},
       {"sort", order_->currentData().toString().toStdString()},
       {"newest_ranking", renews}},
      readSampleList,
      [this, renews](SampleList list) {
        isListing_ = false;
        if (!isListStale_) return showList(std::move(list), renews);
        wantsNewestRanking_ = wantsNewestRanking_ || renews;
        askForList();
      },
      [this](const QString& message) {
        isListing_ = false;
        count_->setText(asSentence(message));
      });
}

void SampleBrowser::showList(SampleList list, bool isNewRanking) {
  summary_.ranking = list.ranking;
  const bool keepsPlace = isNewRanking && order_->currentIndex() == kDatasetOrder;
  // A ranking may come at any moment, and what is typed must go on into the same caption.
  const bool isEditing =
      isNewRanking && pane_->sample() >= 0 && editor().isAncestorOf(window()->focusWidget());
  if (!keepsPlace || samples_.rowCount() != std::ssize(list.ids)) {
    const auto row = isEditing ? std::ranges::find(list.ids, pane_->sample()) - list.ids.begin() : 0;
    samples_.setIds(std::move(list.ids));
    grid_->scrollToTop();
    grid_->setCurrentIndex(samples_.index(static_cast<int>(row)));  // none, if it has left the list
  }
  if (isNewRanking) samples_.renewTiles();
  const bool isEmpty = samples_.rowCount() == 0;
  if (isEmpty && !isEditing) pane_->showSample(-1);
  if (isNewRanking && !isEditing && !editor().hasEdits()) pane_->showSample(pane_->sample());
  empty_->setText(tr("No sample matches"), tr("Try fewer words, all buckets or all samples."));
  empty_->setVisible(isEmpty);
  grid_->setVisible(!isEmpty);
  showRanking();
}

void SampleBrowser::showRanking() {
  const RankingSteps& ranking = summary_.ranking;
  const bool byMismatch = order_->currentIndex() == kMismatchOrder;
  grid_->setLabels({summary_.readsCaptions, byMismatch ? &SampleFacts::mismatch : &SampleFacts::loss});
  QString about;
  if (byMismatch) {
    about = ranking.mismatch ? tr("Badges: how little each caption or class helped at step %1.")
                                   .arg(formatCount(*ranking.mismatch))
                             : tr("Not sorted: press Check captions, which takes a run with a checkpoint.");
  } else if (ranking.loss) {
    about = tr("Badges: loss against the usual at its noise level, up to step %1.")
                .arg(formatCount(*ranking.loss));
  } else if (order_->currentIndex() == kLossOrder) {
    about = tr("Not sorted: no losses are recorded. They come as a run trains.");
  }
  const QString shown = formatCount(samples_.rowCount());
  count_->setText(
      tr("%1 of %2. %3")
          .arg(shown, formatCount(summary_.total), ranking.problem.isEmpty() ? about : ranking.problem));
}

/// The order never changes under the user's hand: a newer ranking is only offered.
void SampleBrowser::lookForNews() {
  if (!isVisible() || isListing_ || update_->isVisible() || !summary_.ranking.problem.isEmpty()) return;
  service_->ask(
      {{"ask", "news"}},
      [](const Json& answer) {
        return answer.at("loss_step").is_null() ? 0 : answer["loss_step"].get<int64_t>();
      },
      [this](int64_t step) {
        if (step == 0 || step == summary_.ranking.loss || isListing_) return;
        summary_.ranking.loss ? update_->show() : askForNewestRanking();
      },
      [this](const QString&) { news_.stop(); });
}

QVariantMap SampleBrowser::state() const {
  return {{"search", search_->text()},
          {"only", only_->currentData()},
          {"sort", order_->currentData()},
          {"thumbnailSize", size_->value()},
          {"split", QString::fromLatin1(splitter_->saveState().toBase64())}};
}

void SampleBrowser::restore(const QVariantMap& state) {
  search_->setText(state.value("search").toString());
  only_->setCurrentIndex(std::max(0, only_->findData(state.value("only").toString())));
  order_->setCurrentIndex(std::max(0, order_->findData(state.value("sort").toString())));
  size_->setValue(state.value("thumbnailSize", size_->value()).toInt());
  splitter_->restoreState(QByteArray::fromBase64(state.value("split").toString().toLatin1()));
}

}  // namespace calotype::ui
