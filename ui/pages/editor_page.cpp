#include "ui/pages/editor_page.h"

#include <QMessageBox>
#include <QSplitter>

#include <algorithm>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "ui/widgets/file_questions.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {

EditorPage::EditorPage(ConfigDocument* config, DeviceModel* devices)
    : config_(config),
      title_(new ElidedLabel("title")),
      subtitle_(new ElidedLabel("muted")),
      failure_(new Banner(tr("Editor failure"))),
      form_(new ConfigForm(config)),
      text_(new YamlEditor(config)),
      fineIcon_(makeIconView(themeIcon("done", "success"), 16)),
      faultIcon_(makeIconView(themeIcon("error", "danger"), 16)),
      verdict_(makeLabel({}, "muted")),
      problems_(named(new QListWidget, tr("Problems"))),
      device_(new DeviceBox(devices)),
      save_(makeAction(this, tr("&Save"), themeIcon("save"), QKeySequence::Save)),
      saveAs_(makeAction(this, tr("Save &as…"), {}, tr("Ctrl+Shift+S"))),
      options_(makeAction(this, tr("&Launch options…"), themeIcon("server"), tr("Ctrl+Shift+Return"))),
      train_(makeAction(this, tr("&Train"), themeIcon("play", "onAccent"), tr("Ctrl+Return"))) {
  failure_->addCloseButton();
  options_->setToolTip(tr("Train on several GPUs, on another machine, in the queue or under Slurm"));
  QHBoxLayout* top = makeRow(
      {makeButton(save_), makeButton(saveAs_), makeButton(options_), device_, makeButton(train_, "primary")},
      6);
  top->insertSpacing(2, 12);
  top->insertWidget(0, title_, 1);
  QVBoxLayout* header = makeColumn({subtitle_}, 2);
  header->insertLayout(0, top);

  auto* halves = new QSplitter;
  halves->setHandleWidth(8);
  halves->setChildrenCollapsible(false);
  halves->addWidget(form_);
  halves->addWidget(makeTextCard());
  halves->setSizes({5000, 5000});
  QVBoxLayout* column = makeColumn({failure_}, 10);
  column->setContentsMargins(16, 12, 16, 14);
  column->insertLayout(0, header);
  column->addWidget(halves, 1);
  setLayout(column);

  const auto explain = [this](const QString& message) {
    afterSave_ = nullptr;
    failure_->present(Banner::Tone::Error, asSentence(message));
  };
  connect(save_, &QAction::triggered, this, &EditorPage::save);
  connect(saveAs_, &QAction::triggered, this, &EditorPage::saveAs);
  connect(train_, &QAction::triggered, this, [this] {
    failure_->hide();
    launcher_.trainText(config_->config(), device_->arguments());
  });
  connect(options_, &QAction::triggered, this, &EditorPage::optionsAsked);
  connect(&launcher_, &Launcher::busyChanged, this, &EditorPage::refreshHeader);
  connect(&launcher_, &Launcher::launched, this, &EditorPage::launched);
  connect(&launcher_, &Launcher::failed, this, explain);
  connect(config, &ConfigDocument::saveFailed, this, explain);
  connect(config, &ConfigDocument::opened, failure_, &QWidget::hide);
  connect(config, &ConfigDocument::opened, this, &EditorPage::refreshHeader);
  connect(config, &ConfigDocument::textChanged, this, &EditorPage::refreshHeader);
  connect(config, &ConfigDocument::readingChanged, this, &EditorPage::refreshProblems);
  connect(config, &ConfigDocument::saved, this, [this] {
    failure_->hide();
    refreshHeader();
    if (afterSave_) guardEdits(std::exchange(afterSave_, nullptr));
  });
  connect(form_, &ConfigForm::fieldFocused, this,
          [this](const std::string& key) { text_->goToLine(config_->lineOf(key)); });
  connect(text_, &YamlEditor::cursorPositionChanged, this, [this] {
    if (text_->hasFocus()) form_->revealLine(text_->textCursor().blockNumber() + 1);
  });
  refreshHeader();
}

QWidget* EditorPage::makeTextCard() {
  problems_->setProperty("role", "bare");
  problems_->setWordWrap(true);
  problems_->setTextElideMode(Qt::ElideNone);
  problems_->setResizeMode(QListView::Adjust);
  problems_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  problems_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  problems_->setSelectionMode(QAbstractItemView::NoSelection);
  problems_->setFixedHeight(5 * fontMetrics().height());
  for (const auto signal : {&QListWidget::clicked, &QListWidget::activated}) {
    connect(problems_, signal, this, [this](const QModelIndex& index) { goToProblem(index.row()); });
  }
  QHBoxLayout* verdict = makeRow({fineIcon_, faultIcon_, verdict_, nullptr});
  verdict->setContentsMargins(12, 8, 12, 8);
  QVBoxLayout* column = makeColumn({text_, makeFrame("rule"), problems_}, 0);
  column->insertLayout(2, verdict);
  column->setContentsMargins(0, 8, 0, 2);
  QFrame* card = makeFrame("card");
  card->setLayout(column);
  problems_->hide();
  faultIcon_->hide();
  return card;
}

void EditorPage::refreshHeader() {
  const QString name = toQt(config_->file().filename());
  title_->setText(config_->isModified() ? name + " •" : name);
  const QString home = toQt(home_folder()) + '/';
  QString place = toQt(config_->file());
  if (place.startsWith(home)) place.replace(0, home.size(), "~/");
  if (!config_->canSaveInPlace()) place = tr("A working copy, which you can train without saving");
  subtitle_->setText(config_->isModified() ? tr("Unsaved changes · %1").arg(place) : place);

  save_->setEnabled(isVisible() && (config_->isModified() || !config_->canSaveInPlace()));
  saveAs_->setEnabled(isVisible());
  const bool isSound = config_->problems().empty();
  options_->setEnabled(isVisible() && config_->isSoundElsewhere());
  train_->setEnabled(isVisible() && isSound && !launcher_.isBusy());
  train_->setText(launcher_.isBusy() ? tr("Starting…") : tr("&Train"));
  train_->setToolTip(isSound ? tr("Start a run with these settings, saved or not")
                             : tr("Correct the problems first"));
}

void EditorPage::refreshProblems() {
  const std::vector<Problem> problems = config_->problems();
  problems_->clear();
  for (const Problem& problem : problems) {
    const QString message = asSentence(toQt(problem.message));
    problems_->addItem(problem.origin.line > 0 ? tr("Line %1: %2").arg(problem.origin.line).arg(message)
                                               : message);
  }
  problems_->setVisible(!problems.empty());
  faultIcon_->setVisible(!problems.empty());
  fineIcon_->setVisible(problems.empty());
  verdict_->setText(problems.empty() ? tr("No problems found")
                                     : toQt(counted(std::ssize(problems), "problem")));
  refreshHeader();
}

void EditorPage::goToProblem(int row) {
  const std::vector<Problem> problems = config_->problems();
  if (row >= std::ssize(problems)) return;
  text_->goToLine(problems[row].origin.line);
  QWidget* input = form_->reveal(problems[row].key);
  (input != nullptr ? input : text_)->setFocus(Qt::OtherFocusReason);
}

void EditorPage::save() {
  config_->canSaveInPlace() ? config_->saveAs(config_->file()) : saveAs();
}

void EditorPage::saveAs() {
  const fs::path suggestion =
      config_->canSaveInPlace() ? config_->file() : home_folder() / config_->file().filename();
  const QFileDialog* dialog = askForPath(this,
                                         {.kind = FileQuestion::Kind::NewFile,
                                          .title = tr("Save the config"),
                                          .start = toQt(suggestion),
                                          .filters = {tr("Configs (*.yaml *.yml)")},
                                          .suffix = "yaml"},
                                         [this](const QString& file) { config_->saveAs(toPath(file)); });
  connect(dialog, &QFileDialog::rejected, this, [this] { afterSave_ = nullptr; });
}

void EditorPage::chooseDevice(const QStringList& arguments) {
  device_->setCurrentIndex(std::max(0, device_->findData(arguments, DeviceModel::kArgumentsRole)));
}

void EditorPage::guardEdits(const std::function<void()>& proceed) {
  if (!config_->isModified()) {
    proceed();
    return;
  }
  emit attentionNeeded();
  auto* question = new QMessageBox(QMessageBox::NoIcon, tr("Unsaved changes"), {},
                                   QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, this);
  question->setTextFormat(Qt::PlainText);
  question->setText(tr("Save your changes to %1?").arg(toQt(config_->file().filename())));
  question->button(QMessageBox::Discard)->setText(tr("Discard"));
  question->setDefaultButton(QMessageBox::Save);
  question->setAttribute(Qt::WA_DeleteOnClose);
  connect(question, &QMessageBox::finished, this, [this, proceed](int answer) {
    if (answer == QMessageBox::Discard) proceed();
    if (answer != QMessageBox::Save) return;
    afterSave_ = proceed;
    save();
  });
  question->open();
}

void EditorPage::showEvent(QShowEvent* /*event*/) {
  refreshHeader();
}

bool EditorPage::event(QEvent* event) {
  // The user may have been away to make a folder that was missing.
  if (event->type() == QEvent::WindowActivate && config_->isOpen()) config_->read();
  return QWidget::event(event);
}

void EditorPage::hideEvent(QHideEvent* /*event*/) {
  refreshHeader();
}

}  // namespace calotype::ui
