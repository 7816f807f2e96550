#include "ui/playground/playground_page.h"

#include <QApplication>
#include <QBuffer>
#include <QClipboard>
#include <QPainter>
#include <QStyledItemDelegate>

#include "core/base/error.h"
#include "core/launch/hardware.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/file_questions.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kDrawFormWidth = 316;
constexpr int kHistoryCell = 76;
constexpr int kHistoryScrollRoom = 10;

class DrawingThumbnails : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
    return {kHistoryCell, kHistoryCell};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const auto thumbnail = index.data(Qt::DecorationRole).value<QImage>();
    const QRect room = QRect(option.rect.topLeft(), QSize(kHistoryCell, kHistoryCell)).adjusted(5, 5, -5, -5);
    QRect place({},
                thumbnail.isNull() ? room.size() : thumbnail.size().scaled(room.size(), Qt::KeepAspectRatio));
    place.moveCenter(room.center());
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setRenderHint(QPainter::SmoothPixmapTransform, thumbnail.width() > place.width());
    painter->fillRect(place, themeColor("hover"));
    painter->drawImage(place, thumbnail);
    if (option.state.testFlag(QStyle::State_Selected)) {
      painter->setPen(QPen(themeColor("accent"), option.state.testFlag(QStyle::State_HasFocus) ? 3 : 2));
      painter->drawRoundedRect(place.adjusted(-3, -3, 3, 3), 3, 3);
    }
    painter->restore();
  }
};

/// In the format that the name of `target` asks for.
void saveDrawingFile(const fs::path& source, const fs::path& target) {
  const QString format = toQt(target.extension()).mid(1).toLower();
  if (format == toQt(source.extension()).mid(1)) {
    write_file_atomically(target, read_file(source));
    return;
  }
  QBuffer encoded;
  if (!QImage(toQt(source)).save(&encoded, qPrintable(format), 95))
    throw InputError(source.extension() == ".mp4" ? "Give a clip a name that ends in .mp4."
                                                  : "Give it a name that ends in .png or .jpg.");
  write_file_atomically(target, encoded.data().toStdString());
}

}  // namespace

PlaygroundPage::PlaygroundPage(RunListModel* runs)
    : draw_(makeAction(this, tr("Draw"), themeIcon("play", "onAccent"), tr("Ctrl+Return"))),
      cancel_(makeAction(this, tr("Cancel"), themeIcon("stop"), Qt::Key_Escape)),
      save_(makeAction(this, tr("Save…"), themeIcon("save"), QKeySequence::Save)),
      copy_(makeAction(this, tr("Copy the command"), themeIcon("command-line"), tr("Ctrl+Shift+C"))),
      unload_(makeAction(this, {}, {}, tr("Ctrl+U"))),
      status_(new ElidedLabel("muted")),
      notice_(makeLabel({}, "muted")),
      problem_(new Banner(tr("Playground problem"))),
      picker_(new ModelPicker(runs, Qt::Vertical)),
      form_(new DrawForm),
      drawButton_(makeButton(draw_, "primary")),
      cancelButton_(makeButton(cancel_)),
      view_(new DrawingView({save_, copy_})),
      history_(makeHistory()) {
  save_->setToolTip(tr("Save the finished picture or clip"));
  copy_->setToolTip(tr("Copy the calotype command that draws the same"));
  layOut();
  noticeTimer_.setSingleShot(true);

  connect(&noticeTimer_, &QTimer::timeout, notice_, &QLabel::clear);
  connect(picker_, &ModelPicker::chosen, this, &PlaygroundPage::load);
  connect(picker_, &ModelPicker::typingChanged, this, &PlaygroundPage::refresh);
  connect(form_, &DrawForm::submitted, draw_, &QAction::trigger);
  connect(draw_, &QAction::triggered, this, &PlaygroundPage::draw);
  connect(cancel_, &QAction::triggered, &session_, &PlaygroundSession::cancel);
  connect(save_, &QAction::triggered, this, &PlaygroundPage::save);
  connect(copy_, &QAction::triggered, this, &PlaygroundPage::copyCommand);
  connect(unload_, &QAction::triggered, this,
          [this] { session_.hasWorker() ? session_.unload() : load(model_); });
  connect(&session_, &PlaygroundSession::changed, this, &PlaygroundPage::refresh);
  connect(&session_, &PlaygroundSession::described, this,
          [this](const ModelChoice& model, const Json& facts) {
            if (model.model != model_.model) return;
            describe(model, std::make_shared<const Json>(facts));
            if (std::exchange(drawsOnceLoaded_, false) && !picker_->hasTypedModel()) draw();
          });
  connect(&session_, &PlaygroundSession::warned, this,
          [this](const QString& message) { problem_->present(Banner::Tone::Warning, message); });
  connect(&session_, &PlaygroundSession::failed, this,
          [this](const QString& message) { problem_->present(Banner::Tone::Error, message); });
  refresh();
}

void PlaygroundPage::layOut() {
  problem_->addCloseButton();
  QHBoxLayout* facts = makeRow({notice_});
  facts->insertWidget(0, status_, 1);
  QVBoxLayout* words = makeColumn({makeLabel(tr("Playground"), "title")}, 2);
  words->addLayout(facts);
  QHBoxLayout* header = makeRow({makeButton(unload_)}, 12);
  header->insertLayout(0, words, 1);

  // The margins are the form's own, so that its scroll bar lies in the card's.
  form_->layout()->setContentsMargins(12, 0, 12, 0);
  picker_->layout()->setContentsMargins(12, 0, 12, 0);
  QHBoxLayout* buttons = makeRow({drawButton_, cancelButton_});
  buttons->setContentsMargins(12, 0, 12, 0);
  QVBoxLayout* fields = makeColumn({picker_}, 10);
  fields->addWidget(makeScrollArea(form_), 1);
  fields->addLayout(buttons);
  fields->setContentsMargins(0, 12, 0, 12);
  QFrame* card = makeFrame("card");
  card->setLayout(fields);
  card->setFixedWidth(kDrawFormWidth);

  QVBoxLayout* pictures = makeColumn({history_}, 6);
  pictures->insertWidget(0, view_, 1);
  QHBoxLayout* body = makeRow({card}, 10);
  body->addLayout(pictures, 1);
  QVBoxLayout* column = makeColumn({problem_}, 10);
  column->insertLayout(0, header);
  column->addLayout(body, 1);
  column->setContentsMargins(16, 12, 16, 14);
  setLayout(column);
}

QListView* PlaygroundPage::makeHistory() {
  DrawingList* drawings = &session_.drawings();
  // Before the view is connected, which moves its current row when one goes.
  connect(drawings, &DrawingList::rowsAboutToBeRemoved, this, [this] { isFollowingList_ = true; });
  auto* list = named(new QListView, tr("History"));
  list->setProperty("role", "bare");
  list->setFlow(QListView::LeftToRight);
  list->setUniformItemSizes(true);
  list->setHorizontalScrollMode(QListView::ScrollPerPixel);
  list->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list->setFixedHeight(kHistoryCell + kHistoryScrollRoom);
  list->setItemDelegate(new DrawingThumbnails(list));
  list->setModel(drawings);
  connect(drawings, &DrawingList::rowsRemoved, this, [this] { isFollowingList_ = false; });
  connect(drawings, &DrawingList::dataChanged, this, &PlaygroundPage::refresh);
  const auto chooseCurrent = [this] {
    if (!isFollowingList_ && currentDrawing() != nullptr) bringBack(*currentDrawing());
  };
  connect(list->selectionModel(), &QItemSelectionModel::currentChanged, this, chooseCurrent);
  connect(list, &QListView::clicked, this, chooseCurrent);
  connect(list, &QListView::activated, this, chooseCurrent);
  return list;
}

void PlaygroundPage::showEvent(QShowEvent* /*event*/) {
  model_.model.isEmpty() ? picker_->setFocus() : form_->focusSubject();
  if (std::exchange(hasListedGpus_, true)) return;
  inBackground(
      this, [] { return gpu_facts(); },
      [this](const std::vector<GpuFacts>& gpus) {
        for (const GpuFacts& gpu : gpus) form_->offerGpu(static_cast<int>(gpu.index), toQt(gpu.name));
      },
      [this](const QString& message) { problem_->present(Banner::Tone::Warning, asSentence(message)); });
}

void PlaygroundPage::choose(const ModelChoice& model) {
  picker_->setChoice(model);
  load(model);
}

QVariantMap PlaygroundPage::state() const {
  QStringList values;
  const DrawValues typed = form_->values();
  for (const auto& [key, value] : typed.asKeyValueRange()) values << key + '=' + value;
  const bool isDescribed = facts_ && describedModel_ == model_.model;
  return {{"model", model_.model},
          {"title", model_.title},
          {"facts", isDescribed ? toQt(to_json_text(*facts_)) : QString()},
          {"values", values},
          {"rollsSeed", form_->rollsSeed() ? 1 : 0}};
}

void PlaygroundPage::restore(const QVariantMap& state) {
  model_ = {state.value("model").toString(), state.value("title").toString()};
  picker_->setChoice(model_);
  try {
    describe(model_,
             std::make_shared<const Json>(parse_json(state.value("facts").toString().toStdString(), "")));
  } catch (const std::exception&) {
    describe({}, std::make_shared<const Json>(Json::object()));  // loading the model tells what it takes
  }
  DrawValues values;
  for (const QString& entry : state.value("values").toStringList())
    values[entry.section('=', 0, 0)] = entry.section('=', 1);
  form_->setValues(values);
  form_->setRollsSeed(state.value("rollsSeed", 1).toInt() != 0);
  refresh();
}

void PlaygroundPage::load(const ModelChoice& model) {
  model_ = model;
  drawsOnceLoaded_ = false;
  problem_->hide();
  // It may be loaded already while the form is that of an earlier picture, but it describes itself only once.
  if (describedModel_ != model.model) session_.unload();
  session_.load(model, form_->values());
  refresh();
}

void PlaygroundPage::describe(const ModelChoice& model, std::shared_ptr<const Json> facts) {
  const bool isFirst = describedModel_.isEmpty();
  if (!facts_ || *facts_ != *facts) form_->describe(*facts);
  facts_ = std::move(facts);
  describedModel_ = model.model;
  if (isFirst && isVisible()) form_->focusSubject();
}

void PlaygroundPage::draw() {
  picker_->chooseTyped();
  drawsOnceLoaded_ = describedModel_ != model_.model;  // the form is still another model's
  if (drawsOnceLoaded_) return;
  if (facts_ && facts_->value("needs_image", false) && !form_->values().contains("image")) {
    return problem_->present(
        Banner::Tone::Error,
        facts_->value("image", "") == "original"
            ? tr("A tokenizer draws nothing of its own. Choose a picture to reconstruct.")
            : tr("This model continues a picture. Choose its first frame."));
  }
  problem_->hide();
  if (form_->rollsSeed()) form_->rollSeed();
  session_.draw({.model = model_, .facts = facts_, .values = form_->values(), .caption = form_->subject()},
                view_->watched());
  isFollowingList_ = true;
  history_->setCurrentIndex(session_.drawings().index(0));
  isFollowingList_ = false;
  refresh();
}

/// Its model is loaded by the next draw, so that looking through the history costs nothing.
void PlaygroundPage::bringBack(const Drawing& drawing) {
  model_ = drawing.model;
  if (picker_->choice() != model_) picker_->setChoice(model_);
  describe(drawing.model, drawing.facts);
  form_->setValues(drawing.values);
  form_->setRollsSeed(false);
  refresh();
}

void PlaygroundPage::save() {
  const Drawing& drawing = *currentDrawing();
  const bool isClip = !drawing.clip.isEmpty();
  const QString suffix = isClip ? "mp4" : "png";
  const FileQuestion question = {.kind = FileQuestion::Kind::NewFile,
                                 .title = isClip ? tr("Save the clip") : tr("Save the picture"),
                                 .name = tr("seed-%1.%2").arg(drawing.values.value("seed", "0"), suffix),
                                 .filters = {isClip ? tr("Clips (*.mp4)") : tr("Pictures (*.png *.jpg)")},
                                 .suffix = suffix};
  const fs::path source = toPath(isClip ? drawing.clip : drawing.files.front());
  askForPath(this, question, [this, source](const QString& target) {
    runInBackground(
        this, [source, target] { saveDrawingFile(source, toPath(target)); },
        [this, target] { notify(tr("Saved %1").arg(target.section('/', -1))); },
        [this, target](const QString& message) {
          problem_->present(Banner::Tone::Error,
                            tr("Could not save %1. %2").arg(target, asSentence(message)));
        });
  });
}

void PlaygroundPage::copyCommand() {
  const Drawing& drawing = *currentDrawing();
  QApplication::clipboard()->setText(sampleCommand(drawing.model.model, drawing.values,
                                                   drawing.clip.isEmpty() ? "picture.png" : "clip.mp4"));
  notify(tr("Command copied"));
}

void PlaygroundPage::notify(const QString& text) {
  notice_->setText(text);
  noticeTimer_.start(4000);
}

const Drawing* PlaygroundPage::currentDrawing() {
  const QModelIndex current = history_->currentIndex();
  return current.isValid() ? &session_.drawings().at(current.row()) : nullptr;
}

void PlaygroundPage::refresh() {
  const bool hasModel = !model_.model.isEmpty();
  const bool isDescribed = hasModel && describedModel_ == model_.model;
  const bool isBusy = session_.isLoading() || session_.isDrawing();
  const Drawing* drawing = currentDrawing();
  draw_->setEnabled((isDescribed || picker_->hasTypedModel()) && !session_.isDrawing());
  cancel_->setEnabled(isBusy);
  for (QAction* tool : {save_, copy_}) tool->setEnabled(drawing != nullptr && drawing->isFinished());
  unload_->setEnabled(hasModel);
  unload_->setText(session_.hasWorker() ? tr("Unload the model") : tr("Load the model"));
  unload_->setToolTip(session_.hasWorker() ? tr("Free its memory. The next draw loads it again")
                                           : tr("Have it ready before the next draw"));
  status_->setText(session_.hasWorker() ? session_.status() : tr("No model is loaded"));
  history_->setVisible(session_.drawings().rowCount() > 0);

  if (drawing != nullptr) {
    view_->present(*drawing);
  } else if (session_.isLoading()) {
    view_->presentNothing(tr("Loading the model…"),
                          tr("It then stays in memory, so a picture costs only its steps."));
  } else if (isDescribed) {
    view_->presentNothing(tr("Nothing is drawn yet"),
                          tr("Press Draw, and watch the picture come out of the noise."));
  } else {
    view_->presentNothing(
        hasModel ? tr("The model is not loaded") : tr("Choose a model"),
        hasModel ? tr("Load it, or choose another.") : tr("Any checkpoint of a run, or a published model."));
  }
}

}  // namespace calotype::ui
