#include "ui/compare/compare_page.h"

#include <algorithm>

#include "core/base/paths.h"
#include "ui/compare/compare_form.h"
#include "ui/compare/compare_viewer.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/file_questions.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr int kCompareFormWidth = 256;

/// The run of a checkpoint. Any other model is its own.
fs::path originOfModel(const ModelChoice& choice) {
  const fs::path path = toPath(choice.model);
  return path.parent_path().filename() == "checkpoints" ? path.parent_path().parent_path() : path;
}

}  // namespace

ComparePage::ComparePage(RunListModel* runs)
    : model_(new CompareModel(this)),
      form_(new CompareForm(runs)),
      viewer_(new CompareViewer(model_)),
      empty_(new EmptyState("place-compare")),
      activity_(new ElidedLabel("muted")),
      failure_(new Banner(tr("Comparison failure"))),
      notice_(new Banner(tr("Comparison notice"))),
      draw_(makeAction(this, tr("Draw"), {}, tr("Ctrl+Return"))),
      stop_(makeAction(this, tr("Stop"), themeIcon("stop"), tr("Ctrl+."))),
      save_(makeAction(this, tr("Save as HTML…"), themeIcon("save"), QKeySequence::Save)) {
  notice_->addCloseButton();
  QScrollArea* side = makeScrollArea(form_);
  side->setFixedWidth(kCompareFormWidth);
  QHBoxLayout* top = makeRow({makeLabel(tr("Compare"), "title"), activity_, makeButton(save_),
                              makeButton(stop_), makeButton(draw_, "primary")});
  top->setStretch(1, 1);
  top->insertSpacing(1, 6);
  QHBoxLayout* body = makeRow({side, makeHolder(makeColumn({failure_, notice_, viewer_, empty_}))});
  body->setStretch(1, 1);
  for (QWidget* filling : std::initializer_list<QWidget*>{viewer_, empty_})
    filling->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  QVBoxLayout* column = makeColumn({}, 10);
  column->setContentsMargins(16, 12, 16, 14);
  column->addLayout(top);
  column->addLayout(body, 1);
  setLayout(column);

  connect(draw_, &QAction::triggered, this, [this] { ask(); });
  connect(stop_, &QAction::triggered, model_, &CompareModel::stop);
  connect(save_, &QAction::triggered, this, &ComparePage::chooseFileToSave);
  connect(form_, &CompareForm::edited, this, [this] {
    if (isVisible() && form_->request().arguments() != asked_) ask();
  });
  connect(model_, &CompareModel::activityChanged, this, &ComparePage::showActivity);
  connect(model_, &CompareModel::failed, this,
          [this](const QString& message) { failure_->present(Banner::Tone::Error, asSentence(message)); });
  connect(model_, &CompareModel::modelReset, this, [this] {
    shown_ = asked_;
    form_->offerRows(model_->grid().rows);
    QStringList warnings;
    for (const std::string& warning : model_->grid().warnings) warnings << toQt(warning);
    notice_->present(Banner::Tone::Warning, warnings.join('\n'));
    showActivity();
  });
  showActivity();
}

/// The views go before the model that they show, and a field that loses the focus then starts nothing.
ComparePage::~ComparePage() {
  form_->blockSignals(true);
  model_->disconnect(this);
  delete viewer_;
}

void ComparePage::compare(const ModelChoices& models) {
  const CompareRequest before = form_->request();
  const bool sharesRun = std::ranges::any_of(models, [&](const ModelChoice& model) {
    return std::ranges::count(before.models, originOfModel(model), originOfModel) > 0;
  });
  CompareRequest request = sharesRun ? before : CompareRequest();
  request.models = models;
  request.withBase = models.size() == 1 && models[0].model.contains("/checkpoints/");
  model_->clear();
  form_->setRequest(request);
  viewer_->setView(CompareViewer::Grid);
  ask();
}

QVariantMap ComparePage::state() const {
  QVariantMap state = form_->request().toState();
  state["view"] = viewer_->view();
  return state;
}

void ComparePage::restore(const QVariantMap& state) {
  form_->setRequest(CompareRequest::fromState(state));
  viewer_->setView(state["view"].toInt());
  ask({"--cached"});
}

void ComparePage::showEvent(QShowEvent* /*event*/) {
  if (const std::optional<QStringList> flags = waiting_) ask(*flags);
}

void ComparePage::ask(const QStringList& extraFlags) {
  waiting_ = isVisible() ? std::nullopt : std::optional(extraFlags);
  if (waiting_) return;
  const CompareRequest request = form_->request();
  asked_ = request.arguments();
  failure_->hide();
  request.models.isEmpty() ? model_->clear() : model_->start(asked_ + extraFlags);
}

void ComparePage::chooseFileToSave() {
  askForPath(this,
             {.kind = FileQuestion::Kind::NewFile,
              .title = tr("Save the comparison"),
              .start = toQt(home_folder() / "comparison.html"),
              .filters = {tr("Web pages (*.html)")},
              .suffix = "html"},
             [this](const QString& file) { save(file); });
}

void ComparePage::save(const QString& file) {
  notice_->present(Banner::Tone::Info, tr("Writing %1…").arg(file));
  runCalotype(
      this, shown_ + QStringList{"--cached", "--out=" + file},
      [this, file](const QString&) { notice_->present(Banner::Tone::Info, tr("Saved as %1").arg(file)); },
      [this](const QString& message) { notice_->present(Banner::Tone::Error, asSentence(message)); });
}

void ComparePage::showActivity() {
  const bool hasGrid = model_->rowCount() > 0;
  const bool hasModels = !form_->request().models.isEmpty();
  activity_->setText(hasGrid ? model_->activity() : QString());
  draw_->setEnabled(hasModels);
  stop_->setEnabled(model_->isBusy());
  save_->setEnabled(hasGrid && !model_->isBusy());
  viewer_->setVisible(hasGrid);
  empty_->setVisible(!hasGrid);
  if (model_->isBusy()) {
    empty_->setText(model_->activity(), {});
  } else if (hasModels) {
    empty_->setText(tr("Nothing is drawn yet"), tr("Draw fills the grid."));
  } else {
    empty_->setText(tr("Nothing to compare yet"),
                    tr("Add checkpoints as columns. Each draws the same prompts from the same noise."));
  }
}

}  // namespace calotype::ui
