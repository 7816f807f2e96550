#include "ui/pages/main_window.h"

#include <QActionGroup>
#include <QCloseEvent>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QScreen>

#include "core/base/paths.h"
#include "core/base/version.h"
#include "ui/checkpoints/checkpoints_page.h"
#include "ui/compare/compare_page.h"
#include "ui/data/data_page.h"
#include "ui/models/background.h"
#include "ui/overlay/overlay_page.h"
#include "ui/pages/editor_page.h"
#include "ui/pages/monitor_page.h"
#include "ui/pages/queue_page.h"
#include "ui/pages/welcome_page.h"
#include "ui/playground/playground_page.h"
#include "ui/widgets/hosts_dialog.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/launch_dialog.h"
#include "ui/widgets/sidebar.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

struct OpenTarget {
  fs::path path;
  bool isRun = false;
};

OpenTarget identifyTarget(const std::string& typed) {
  const fs::path path = resolve_path(typed);
  const bool looksLikeConfig = path.extension() == ".yaml" || path.extension() == ".yml";
  if (!fs::is_directory(path) && (looksLikeConfig || fs::exists(path))) return {path};
  const RunFolder run = RunFolder::find(typed);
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
  welcome_ = new WelcomePage(&devices_, openers);
  editor_ = new EditorPage(&config_, &devices_);
  monitor_ = new MonitorPage;
  queue_ = new QueuePage(&hosts_);
  checkpoints_ = new CheckpointsPage(&runs_);
  compare_ = new ComparePage(&runs_);
  playground_ = new PlaygroundPage(&runs_);
  overlay_ = new OverlayPage(&runs_);
  data_ = new DataPage(&runs_);
  launch_ = new LaunchDialog(&hosts_, this);
  pages_ = new QStackedWidget;
  for (QWidget* page : std::initializer_list<QWidget*>{welcome_, editor_, monitor_, queue_, checkpoints_,
                                                       compare_, playground_, overlay_, data_})
    pages_->addWidget(page);

  failure_->setStyleSheet("calotype--ui--Banner { margin: 12px 16px 0 16px }");
  QVBoxLayout* content = makeColumn({failure_}, 0);
  content->addWidget(pages_, 1);
  QHBoxLayout* row = makeRow({sidebar_}, 0);
  row->addLayout(content, 1);
  setCentralWidget(new QWidget);
  centralWidget()->setLayout(row);
  centralWidget()->setFocusPolicy(Qt::ClickFocus);
  makeMenus(openers);

  connect(sidebar_, &Sidebar::runChosen, this, &MainWindow::showRun);
  connect(welcome_, &WelcomePage::launched, this, &MainWindow::showRun);
  connect(welcome_, &WelcomePage::editAsked, this, &MainWindow::editConfig);
  connect(editor_, &EditorPage::launched, this, &MainWindow::showRun);
  connect(editor_, &EditorPage::attentionNeeded, this, [this] { showPage(editor_); });
  connect(welcome_, &WelcomePage::optionsAsked, launch_, &LaunchDialog::openForFile);
  connect(editor_, &EditorPage::optionsAsked, this, [this] { launch_->openForText(config_.config()); });
  connect(launch_, &LaunchDialog::launched, this, &MainWindow::showRun);
  connect(launch_, &LaunchDialog::hostsAsked, this, [this] { editHosts(launch_); });
  connect(queue_, &QueuePage::runChosen, this, &MainWindow::showRun);
  connect(checkpoints_, &CheckpointsPage::runChosen, this, &MainWindow::showRun);
  connect(checkpoints_, &CheckpointsPage::compareAsked, this, [this](const ModelChoices& models) {
    compare_->compare(models);
    showPage(compare_);
  });
  connect(checkpoints_, &CheckpointsPage::playAsked, this, [this](const ModelChoice& model) {
    playground_->choose(model);
    showPage(playground_);
  });
  connect(checkpoints_, &CheckpointsPage::draftAsked, this,
          [this](const QString& yaml) { editor_->guardEdits([this, yaml] { config_.startFrom(yaml); }); });
  connect(overlay_, &OverlayPage::runChosen, this, &MainWindow::showRun);
  connect(monitor_, &MonitorPage::editAsked, this, &MainWindow::editConfig);
  connect(monitor_, &MonitorPage::stateMayHaveChanged, &runs_, &RunListModel::refresh);
  connect(&config_, &ConfigDocument::opened, this, [this] { showPage(editor_); });
  connect(&config_, &ConfigDocument::openFailed, this, &MainWindow::reportFailure);

  setWindowTitle(tr("Calotype Studio"));
  resize(QSize(1440, 860).boundedTo(screen()->availableSize()));
  showPage(welcome_);
  centralWidget()->setFocus();
  devices_.discover();
  hosts_.reload();
}

MainWindow::~MainWindow() {
  delete launch_;
  delete takeCentralWidget();  // the pages go before the models that they show
}

QList<QAction*> MainWindow::makeOpeners() {
  QAction* blank = makeAction(this, tr("&New config"), themeIcon("plus"), QKeySequence::New);
  QAction* config = makeAction(this, tr("&Open a config…"), themeIcon("file"), QKeySequence::Open);
  QAction* run = makeAction(this, tr("Open a &run…"), themeIcon("folder"), tr("Ctrl+Shift+O"));
  blank->setToolTip(tr("Choose a model and a dataset. Everything else has a default."));
  config->setToolTip(tr("Edit a YAML file of your own as a form or as text, and train it."));
  run->setToolTip(tr("Watch or resume a run from another disk or another machine."));
  connect(blank, &QAction::triggered, this, [this] { editor_->guardEdits([this] { config_.startNew(); }); });
  connect(config, &QAction::triggered, this, [this] { browse(tr("Open a config"), false); });
  connect(run, &QAction::triggered, this, [this] { browse(tr("Open a run folder"), true); });
  return {blank, config, run};
}

void MainWindow::makeMenus(const QList<QAction*>& openers) {
  QMenu* file = menuBar()->addMenu(tr("&File"));
  file->addActions(openers);
  file->addSeparator();
  file->addActions(editor_->fileActions());
  file->addSeparator();
  file->addAction(tr("&Quit"), tr("Ctrl+Q"), this, &QWidget::close);

  QMenu* run = menuBar()->addMenu(tr("&Run"));
  run->addActions(editor_->trainActions());
  run->addSeparator();
  run->addActions(monitor_->runActions());

  QMenu* view = menuBar()->addMenu(tr("&View"));
  const auto place = [&](QWidget* page, const QString& title, const QString& icon, const QString& keys) {
    QAction* action = makeAction(this, title, themeIcon(icon), keys);
    action->setCheckable(true);
    connect(action, &QAction::triggered, this,
            [this, page] { page == editor_ && !config_.isOpen() ? config_.startNew() : showPage(page); });
    view->addAction(action);
    places_.insert(page, action);
    return action;
  };
  sidebar_->addPlaces({place(welcome_, tr("&New run"), "plus", tr("Ctrl+1")),
                       place(editor_, tr("Config &editor"), "settings", tr("Ctrl+2"))});
  sidebar_->addPlaces({place(checkpoints_, tr("&Checkpoints"), "place-checkpoints", tr("Ctrl+6")),
                       place(compare_, tr("Co&mpare"), "place-compare", tr("Ctrl+7")),
                       place(playground_, tr("&Playground"), "place-playground", tr("Ctrl+8")),
                       place(overlay_, tr("Side &by side"), "place-overlay", tr("Ctrl+9")),
                       place(data_, tr("D&ata"), "place-data", tr("Ctrl+D"))});
  QAction* hosts = makeAction(this, tr("&Hosts…"), themeIcon("server"), tr("Ctrl+5"));
  connect(hosts, &QAction::triggered, this, [this] { editHosts(this); });
  sidebar_->addMinorPlaces({place(queue_, tr("&Queue"), "queue", tr("Ctrl+4")), hosts});
  view->addAction(hosts);
  view->addAction(tr("Run &list"), tr("Ctrl+3"), sidebar_, &Sidebar::focusRuns);
  view->addSeparator();
  makeThemeActions(view);

  menuBar()->addMenu(tr("&Help"))->addAction(tr("&About Calotype"), this, [this] {
    QMessageBox::about(
        this, tr("About Calotype"),
        tr("Calotype %1 trains generative models of pictures.\n\nIt is free software under the GNU GPL, "
           "version 3 or later, and is built with Qt and QCustomPlot.")
            .arg(kVersion));
  });
}

void MainWindow::makeThemeActions(QMenu* menu) {
  Theme& theme = Theme::instance();
  auto* group = new QActionGroup(this);
  const QStringList names = {tr("Follow the &system"), tr("L&ight"),
                             tr("&Dark")};  // in the order of Theme::Mode
  for (int mode = 0; mode < names.size(); ++mode) {
    QAction* action =
        menu->addAction(names[mode], this, [&theme, mode] { theme.choose(static_cast<Theme::Mode>(mode)); });
    action->setCheckable(true);
    group->addAction(action);
  }
  QAction* toggle = makeAction(this, tr("Switch between light and dark"), {}, tr("Ctrl+Shift+D"));
  connect(toggle, &QAction::triggered, this,
          [&theme] { theme.choose(theme.isDark() ? Theme::Mode::Light : Theme::Mode::Dark); });
  sidebar_->addFooterButton(toggle);
  const auto follow = [&theme, group, toggle] {
    group->actions()[static_cast<int>(theme.mode())]->setChecked(true);
    toggle->setIcon(themeIcon(theme.isDark() ? "sun" : "moon"));
  };
  connect(&theme, &Theme::changed, this, follow);
  follow();
}

void MainWindow::browse(const QString& title, bool forRun) {
  auto* dialog = new QFileDialog(this, title);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(forRun ? QFileDialog::Directory : QFileDialog::ExistingFile);
  if (!forRun) dialog->setNameFilters({tr("Configs (*.yaml *.yml)"), tr("All files (*)")});
  connect(dialog, &QFileDialog::fileSelected, this, &MainWindow::open);
  dialog->open();
}

void MainWindow::open(const QString& target) {
  inBackground(
      this, [typed = target.toStdString()] { return identifyTarget(typed); },
      [this](const OpenTarget& found) { found.isRun ? showRun(found.path) : editConfig(found.path); },
      [this](const QString& message) { reportFailure(message); });
}

void MainWindow::showPage(QWidget* page) {
  failure_->hide();
  // Or the focus of a page that goes would land on some control of the next.
  if (!sidebar_->isAncestorOf(focusWidget()) && page != pages_->currentWidget()) centralWidget()->setFocus();
  pages_->setCurrentWidget(page);
  for (const auto& [shown, place] : places_.asKeyValueRange()) place->setChecked(shown == page);
  sidebar_->setCurrentRun(page == monitor_ ? monitor_->watcher().run() : fs::path());
}

void MainWindow::showRun(const fs::path& run) {
  monitor_->showRun(run);
  showPage(monitor_);
  runs_.refresh();
}

void MainWindow::editConfig(const fs::path& file) {
  editor_->guardEdits([this, file] { config_.open(file); });
}

void MainWindow::editHosts(QWidget* over) {
  (new HostsDialog(&hosts_, over))->open();
}

void MainWindow::reportFailure(const QString& message) {
  failure_->present(Banner::Tone::Error, asSentence(message));
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (mayClose_ || !config_.isModified()) return;
  event->ignore();
  editor_->guardEdits([this] {
    mayClose_ = true;
    close();
  });
}

}  // namespace calotype::ui
