#include "ui/pages/main_window.h"

#include <QCloseEvent>
#include <QScreen>

#include "core/base/paths.h"
#include "core/run/config_or_run.h"
#include "ui/checkpoints/checkpoints_page.h"
#include "ui/compare/compare_page.h"
#include "ui/data/data_page.h"
#include "ui/models/background.h"
#include "ui/overlay/overlay_page.h"
#include "ui/pages/editor_page.h"
#include "ui/pages/monitor_page.h"
#include "ui/pages/queue_page.h"
#include "ui/pages/run_notifier.h"
#include "ui/pages/session_memory.h"
#include "ui/pages/welcome_page.h"
#include "ui/playground/playground_page.h"
#include "ui/widgets/hosts_dialog.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/launch_dialog.h"
#include "ui/widgets/sidebar.h"
#include "ui/widgets/theme.h"
#include "ui/wizard/wizard_page.h"

namespace calotype::ui {
namespace {

struct OpenTarget {
  fs::path path;
  bool isRun = false;
};

OpenTarget identifyTarget(const std::string& typed) {
  const std::optional<RunFolder> found = find_run_unless_config(typed);
  if (!found) return {resolve_path(typed)};
  const RunFolder& run = *found;
  for (const RunFolder& known : known_runs()) {
    if (fs::equivalent(known.path(), run.path())) return {known.path(), true};  // as the sidebar spells it
  }
  remember_run(run);
  return {run.path(), true};
}

}  // namespace

MainWindow::MainWindow() {
  Theme::instance();  // before any widget is made, so that each is styled once
  setWindowIcon(applicationIcon());
  const QList<QAction*> openers = makeOpeners();
  sidebar_ = new Sidebar(&runs_);
  failure_ = new Banner(tr("Opening failure"));
  failure_->addCloseButton();
  notifier_ = new RunNotifier(&runs_, this);
  launch_ = new LaunchDialog(&hosts_, this);
  makePages(openers);

  failure_->setStyleSheet("calotype--ui--Banner { margin: 12px 16px 0 16px }");
  QVBoxLayout* content = makeColumn({failure_}, 0);
  content->addWidget(pages_, 1);
  QHBoxLayout* row = makeRow({sidebar_}, 0);
  row->addLayout(content, 1);
  makeMenus(openers);
  setCentralWidget(new QWidget);
  centralWidget()->setLayout(row);
  centralWidget()->setFocusPolicy(Qt::ClickFocus);
  connectNewRuns();
  connectWorkbench();

  setWindowTitle(tr("Calotype Studio"));
  resize(QSize(1440, 860).boundedTo(screen()->availableSize()));
  showPage(welcome_);
  centralWidget()->setFocus();
  devices_.discover();
  hosts_.reload();
}

MainWindow::~MainWindow() {
  delete session_;
  delete launch_;
  delete takeCentralWidget();  // the pages go before the models that they show
}

void MainWindow::makePages(const QList<QAction*>& openers) {
  pages_ = new QStackedWidget;
  // studio.conf knows a page by its key.
  const auto add = [this](auto* page, const char* key, const QString& title) {
    page->setObjectName(key);
    pages_->addWidget(named(page, title));
    return page;
  };
  welcome_ = add(new WelcomePage(&devices_, openers), "welcome", tr("New run page"));
  wizard_ = add(new WizardPage(&hosts_), "wizard", tr("New run from a folder"));
  editor_ = add(new EditorPage(&config_, &devices_), "editor", tr("Editor page"));
  monitor_ = add(new MonitorPage, "monitor", tr("Run page"));
  queue_ = add(new QueuePage(&hosts_), "queue", tr("Queue page"));
  checkpoints_ = add(new CheckpointsPage(&runs_), "checkpoints", tr("Checkpoints page"));
  compare_ = add(new ComparePage(&runs_), "compare", tr("Compare page"));
  playground_ = add(new PlaygroundPage(&runs_), "playground", tr("Playground page"));
  overlay_ = add(new OverlayPage(&runs_), "overlay", tr("Side by side page"));
  data_ = add(new DataPage(&runs_), "data", tr("Data page"));
}

void MainWindow::connectNewRuns() {
  connect(welcome_, &WelcomePage::launched, this, &MainWindow::showRun);
  connect(welcome_, &WelcomePage::editAsked, this, &MainWindow::editConfig);
  connect(welcome_, &WelcomePage::optionsAsked, launch_, &LaunchDialog::openForFile);
  connect(welcome_, &WelcomePage::goalChosen, this, [this](const QString& goal) {
    wizard_->chooseGoal(goal);
    showPage(wizard_);
  });
  acceptDroppedFolders(welcome_, [this](const QString& folder) {
    wizard_->chooseFolder(folder);
    showPage(wizard_);
  });
  connect(wizard_, &WizardPage::launched, this, &MainWindow::showRun);
  connect(wizard_, &WizardPage::editAsked, this, [this](const QString& yaml, const QStringList& device) {
    editor_->guardEdits([this, yaml, device] {
      config_.startFrom(yaml);
      editor_->chooseDevice(device);
    });
  });
  connect(wizard_, &WizardPage::optionsAsked, launch_, &LaunchDialog::openPlaced);
  connect(wizard_, &WizardPage::hostsAsked, this, [this] { editHosts(this); });
  connect(wizard_, &WizardPage::dataAsked, this, [this](const fs::path& config) {
    data_->showConfig(config);
    showPage(data_);
  });
  connect(editor_, &EditorPage::launched, this, &MainWindow::showRun);
  connect(editor_, &EditorPage::attentionNeeded, this, [this] { showPage(editor_); });
  connect(editor_, &EditorPage::optionsAsked, this, [this] { launch_->openForText(config_.config()); });
  connect(launch_, &LaunchDialog::launched, this, &MainWindow::showRun);
  connect(launch_, &LaunchDialog::hostsAsked, this, [this] { editHosts(launch_); });
  connect(&config_, &ConfigDocument::opened, this, [this] { showPage(editor_); });
  connect(&config_, &ConfigDocument::openFailed, this, &MainWindow::reportFailure);
}

void MainWindow::connectWorkbench() {
  connect(sidebar_, &Sidebar::runChosen, this, &MainWindow::showRun);
  connect(queue_, &QueuePage::runChosen, this, &MainWindow::showRun);
  connect(overlay_, &OverlayPage::runChosen, this, &MainWindow::showRun);
  connect(notifier_, &RunNotifier::clicked, this, [this](const fs::path& run) {
    showRun(run);
    setWindowState(windowState() & ~Qt::WindowMinimized);
    raise();
    activateWindow();
  });

  connect(checkpoints_, &CheckpointsPage::runChosen, this, &MainWindow::showRun);
  connect(checkpoints_, &CheckpointsPage::draftAsked, this, &MainWindow::editDraft);
  connect(checkpoints_, &CheckpointsPage::compareAsked, this, [this](const ModelChoices& models) {
    compare_->compare(models);
    showPage(compare_);
  });
  connect(checkpoints_, &CheckpointsPage::playAsked, this, &MainWindow::play);

  connect(monitor_, &MonitorPage::editAsked, this, &MainWindow::editConfig);
  connect(monitor_, &MonitorPage::stateMayHaveChanged, &runs_, &RunListModel::refresh);
  connect(monitor_, &MonitorPage::playAsked, this, [this] {
    playground_->chooseNewest(monitor_->watcher().run());
    showPage(playground_);
  });
  connect(monitor_, &MonitorPage::checkpointsAsked, this, [this] {
    checkpoints_->showRun(monitor_->watcher().run());
    showPage(checkpoints_);
  });
  connect(monitor_, &MonitorPage::dataAsked, this, [this] {
    data_->showRun(monitor_->watcher().run());
    showPage(data_);
  });
  connect(monitor_, &MonitorPage::overlayAsked, this, [this] {
    overlay_->addRun(monitor_->watcher().run());
    showPage(overlay_);
  });
}

void MainWindow::resumeSession(const QString& target) {
  session_ = new SessionMemory(
      this, pages_, [this] { return SessionMemory::Opened{monitor_->watcher().run(), config_.file()}; });
  QWidget* page = session_->lastPage();
  if (!target.isEmpty()) {
    open(target);
  } else if (page == monitor_ || page == editor_) {
    const SessionMemory::Opened last = session_->lastOpened();
    const bool isRun = page == monitor_;
    inBackground(
        this,
        [last, isRun] { return isRun ? RunFolder(last.run).is_run() : fs::is_regular_file(last.config); },
        [this, last, isRun](bool isThere) {
          if (isThere && pages_->currentWidget() == welcome_)
            isRun ? showRun(last.run) : editConfig(last.config);
        },
        [](const QString&) {});
  } else if (page != nullptr) {
    showPage(page);
  }
}

void MainWindow::open(const QString& target) {
  inBackground(
      this, [typed = target.toStdString()] { return identifyTarget(typed); },
      [this](const OpenTarget& found) { found.isRun ? showRun(found.path) : editConfig(found.path); },
      [this](const QString& message) { reportFailure(message); });
}

QWidget* MainWindow::pageNamed(const QString& key) const {
  return pages_->findChild<QWidget*>(key, Qt::FindDirectChildrenOnly);
}

void MainWindow::showPage(QWidget* page) {
  failure_->hide();
  // Or the focus of a page that goes would land on some control of the next.
  if (!sidebar_->isAncestorOf(focusWidget()) && page != pages_->currentWidget()) centralWidget()->setFocus();
  pages_->setCurrentWidget(page);
  for (QAction* place : std::as_const(places_)) place->setChecked(place == places_.value(page));
  sidebar_->setCurrentRun(page == monitor_ ? monitor_->watcher().run() : fs::path());
}

void MainWindow::showRun(const fs::path& run) {
  monitor_->showRun(run);
  showPage(monitor_);
  runs_.refresh();
}

void MainWindow::showEditor() {
  if (config_.isOpen()) return showPage(editor_);
  const fs::path last = session_ != nullptr ? session_->lastOpened().config : fs::path();
  if (last.empty()) return config_.startNew();
  const auto begin = [this, last](bool isThere) {
    if (!config_.isOpen()) isThere ? config_.open(last) : config_.startNew();
  };
  inBackground(
      this, [last] { return fs::is_regular_file(last); }, begin, [begin](const QString&) { begin(false); });
}

void MainWindow::editConfig(const fs::path& file) {
  editor_->guardEdits([this, file] { config_.open(file); });
}

void MainWindow::editDraft(const QString& yaml) {
  editor_->guardEdits([this, yaml] { config_.startFrom(yaml); });
}

void MainWindow::play(const ModelChoice& model) {
  playground_->choose(model);
  showPage(playground_);
}

void MainWindow::editHosts(QWidget* over) {
  (new HostsDialog(&hosts_, over))->open();
}

void MainWindow::reportFailure(const QString& message) {
  failure_->present(Banner::Tone::Error, asSentence(message));
}

void MainWindow::closeEvent(QCloseEvent* event) {
  QWidget* unsaved = pageWithUnsavedWork();
  if (unsaved == nullptr) {
    if (session_ != nullptr) session_->save();
    for (int at = 0; at < pages_->count(); ++at) {
      if (auto* page = dynamic_cast<WorkbenchPage*>(pages_->widget(at))) page->stopWork();
    }
    return;
  }
  event->ignore();
  // What is given up counts only for this try at closing.
  const auto goOn = [this, givenUp = givenUp_ + QList{unsaved}] {
    givenUp_ = givenUp;
    close();
    givenUp_.clear();
  };
  showPage(unsaved);
  auto* workbench = dynamic_cast<WorkbenchPage*>(unsaved);
  workbench != nullptr ? workbench->guardClosing(goOn) : editor_->guardEdits(goOn);
}

QWidget* MainWindow::pageWithUnsavedWork() const {
  for (int at = 0; at < pages_->count(); ++at) {
    QWidget* page = pages_->widget(at);
    const auto* workbench = dynamic_cast<WorkbenchPage*>(page);
    const bool isUnsaved =
        page == editor_ ? config_.isModified() : workbench != nullptr && workbench->hasUnsavedWork();
    if (isUnsaved && !givenUp_.contains(page)) return page;
  }
  return nullptr;
}

}  // namespace calotype::ui
