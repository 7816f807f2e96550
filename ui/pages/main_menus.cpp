// The main window's menus, and the places in its sidebar.
#include <QActionGroup>
#include <QMenuBar>
#include <QMessageBox>

#include "core/base/version.h"
#include "ui/pages/editor_page.h"
#include "ui/pages/main_window.h"
#include "ui/pages/monitor_page.h"
#include "ui/pages/run_notifier.h"
#include "ui/pages/shortcuts_dialog.h"
#include "ui/widgets/file_questions.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/sidebar.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {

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
  file->addAction(makeWindowAction(tr("New run from a &folder"), {}, tr("Ctrl+Shift+N"),
                                   [this] { showPage(pageNamed("wizard")); }));
  file->addActions(openers);
  file->addSeparator();
  file->addActions(editor_->fileActions());
  file->addSeparator();
  file->addAction(makeWindowAction(tr("&Quit"), {}, tr("Ctrl+Q"), [this] { close(); }));

  QMenu* run = menuBar()->addMenu(tr("&Run"));
  run->addActions(editor_->trainActions());
  run->addSeparator();
  run->addActions(monitor_->runActions());
  run->addSeparator();
  QAction* notify = run->addAction(tr("Notif&y me when a run ends"));
  notify->setCheckable(true);
  notify->setChecked(notifier_->isEnabled());
  connect(notify, &QAction::toggled, notifier_, &RunNotifier::setEnabled);

  QMenu* view = menuBar()->addMenu(tr("&View"));
  makePlaces(view);
  view->addSeparator();
  makeThemeActions(view);

  QMenu* help = menuBar()->addMenu(tr("&Help"));
  help->addAction(makeWindowAction(tr("&Keyboard shortcuts"), {}, tr("F1"),
                                   [this] { (new ShortcutsDialog(this, pages_))->open(); }));
  help->addAction(tr("&About Calotype"), this, [this] {
    QMessageBox::about(
        this, tr("About Calotype"),
        tr("Calotype %1 trains generative models of pictures and video.\n\nIt is free "
           "software under the GNU GPL, version 3 or later, and is built with Qt and QCustomPlot.")
            .arg(kVersion));
  });
}

QAction* MainWindow::makeWindowAction(const QString& text, const QString& icon, const QString& keys,
                                      const std::function<void()>& act) {
  QAction* action = makeAction(this, text, icon.isEmpty() ? QIcon() : themeIcon(icon), keys);
  connect(action, &QAction::triggered, this, act);
  return action;
}

void MainWindow::makePlaces(QMenu* menu) {
  const auto place = [&](const QString& name, const QString& title, const QString& icon,
                         const QString& keys) {
    QWidget* page = pageNamed(name);
    QAction* action = makeWindowAction(title, icon, keys,
                                       [this, page] { page == editor_ ? showEditor() : showPage(page); });
    action->setCheckable(true);
    menu->addAction(action);
    places_.insert(page, action);
    return action;
  };
  QAction* newRun = place("welcome", tr("&New run"), "plus", tr("Ctrl+1"));
  places_.insert(pageNamed("wizard"), newRun);
  sidebar_->addPlaces({newRun, place("editor", tr("Config &editor"), "settings", tr("Ctrl+2"))});
  sidebar_->addPlaces({place("checkpoints", tr("&Checkpoints"), "place-checkpoints", tr("Ctrl+6")),
                       place("compare", tr("Co&mpare"), "place-compare", tr("Ctrl+7")),
                       place("playground", tr("&Playground"), "place-playground", tr("Ctrl+8")),
                       place("overlay", tr("Side &by side"), "place-overlay", tr("Ctrl+9")),
                       place("data", tr("D&ata"), "place-data", tr("Ctrl+D"))});
  QAction* queue = place("queue", tr("&Queue"), "queue", tr("Ctrl+4"));
  QAction* hosts = makeWindowAction(tr("&Hosts…"), "server", tr("Ctrl+5"), [this] { editHosts(this); });
  sidebar_->addMinorPlaces({queue, hosts});
  menu->addAction(hosts);
  menu->addSeparator();
  menu->addAction(makeWindowAction(tr("Run &list"), {}, tr("Ctrl+3"), [this] { sidebar_->focusRuns(); }));
  menu->addAction(makeWindowAction(tr("Page or sideba&r"), {}, tr("F6"), [this] { switchFocus(); }));
}

/// To the page's first control, or from the page to the sidebar's.
void MainWindow::switchFocus() {
  QWidget* page = pages_->currentWidget();
  QWidget* wanted = page->isAncestorOf(focusWidget()) ? sidebar_ : page;
  for (QWidget* next = nextInFocusChain(); next != this; next = next->nextInFocusChain()) {
    const bool takesFocus =
        next->isVisible() && next->isEnabled() && (next->focusPolicy() & Qt::TabFocus) != 0;
    if (!takesFocus || !wanted->isAncestorOf(next)) continue;
    next->setFocus(Qt::TabFocusReason);
    return;
  }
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
  FileQuestion question = {.kind = forRun ? FileQuestion::Kind::Folder : FileQuestion::Kind::File,
                           .title = title};
  if (!forRun) question.filters = QStringList{tr("Configs (*.yaml *.yml)"), tr("All files (*)")};
  askForPath(this, question, [this](const QString& path) { open(path); });
}

}  // namespace calotype::ui
