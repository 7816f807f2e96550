// The window itself: what it remembers, its keyboard, and its notifications.
#include <QDBusConnection>
#include <QListView>

#include <iomanip>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "tests/support/small_run.h"
#include "tests/ui/driver.h"
#include "tests/ui/written_run.h"
#include "ui/models/commands.h"

namespace calotype::ui {

using test::Driver;
constexpr auto kResumed = Driver::Session::Resumed;

/// The desktop's side of org.freedesktop.Notifications, on a connection of its own.
class MockNotifications : public QObject {
  Q_OBJECT
  Q_CLASSINFO("D-Bus Interface", "org.freedesktop.Notifications")

 public:
  MockNotifications() {
    bus_.registerObject("/org/freedesktop/Notifications", this, QDBusConnection::ExportAllContents);
    bus_.registerService("org.freedesktop.Notifications");
  }
  ~MockNotifications() override { bus_.unregisterService("org.freedesktop.Notifications"); }

  QStringList shown;
  QStringList capabilities = {"actions", "body-markup"};

 public slots:
  QStringList GetCapabilities() const { return capabilities; }
  uint Notify(const QString& /*program*/, uint /*replaces*/, const QString& /*icon*/, const QString& summary,
              const QString& body, const QStringList& /*actions*/, const QVariantMap& /*hints*/,
              int /*timeout*/) {
    shown << summary + ": " + body;
    return shown.size();
  }

 signals:
  void ActionInvoked(uint /*notification*/, const QString& /*action*/);

 private:
  QDBusConnection bus_ = QDBusConnection::connectToBus(QDBusConnection::SessionBus, "desktop");
};

class PageWithUnsavedWork : public WorkbenchPage {
 public:
  bool hasUnsavedWork() const override { return true; }
};

class ShellTest : public QObject {
  Q_OBJECT

  static QStackedWidget* pagesOf(Driver& user) {
    return qobject_cast<QStackedWidget*>(user.monitor().parentWidget());
  }
  static QString pageOf(Driver& user) { return pagesOf(user)->currentWidget()->objectName(); }

  static void closeAndWait(Driver& user) {
    QVERIFY(user.window().close());
    finishBackgroundWork();
  }

  /// Until the run list has been read twice, and so once since now.
  static void awaitListing(Driver& user) {
    int listings = 0;
    const QObject listener;
    auto* runs = user.window().findChild<RunListModel*>();
    connect(runs, &RunListModel::refreshed, &listener, [&] { ++listings; });
    EVENTUALLY((runs->refresh(), listings >= 2));
  }

  fs::path conf() const { return small_->workspace / ".config/calotype/studio.conf"; }

 private slots:
  void init() {
    small_.emplace();
    ::setenv("HF_HUB_OFFLINE", "1", 1);
  }
  void cleanup() {
    finishCommands();
    finishBackgroundWork();
    small_.reset();
  }

  void theLayoutAndTheOpenRunComeBack() {
    small_->workspace.write(".config/calotype/studio.conf", "[General]\ntheme=light\n");
    test::WrittenRun run("Kept, \"as is\"");
    run.start(0);
    run.addSteps(1, 5, 1);
    std::optional<Driver> user(std::in_place, kResumed);
    user->window().resize(1210, 660);
    user->click("Make video");
    user->typeIn("Name of the run", "Waves, at \"dusk\"");
    user->chooseRun(0);
    user->click("Log axis");
    user->chooseTab("Curves or log", 1);
    closeAndWait(*user);
    QVERIFY(toQt(read_file(conf())).contains("theme=light"));

    user.emplace(kResumed);
    QCOMPARE(user->window().size(), QSize(1210, 660));
    EVENTUALLY(user->status().path == run.folder().path() && user->find<LogView>("Log"));
    user->chooseTab("Curves or log", 0);
    QVERIFY(user->find<MetricPlot>("Loss")->view().isLog);
    user->press("Ctrl+4");
    closeAndWait(*user);

    // A page that was not visited keeps its state.
    user.emplace(kResumed);
    QCOMPARE(pageOf(*user), "queue");
    QVERIFY(user->find<QPushButton>("Queue")->isChecked());
    user->press("Ctrl+Shift+N");
    EVENTUALLY(user->find<QComboBox>("Goal")->currentText() == "Make video");
    QCOMPARE(user->find<QLineEdit>("Name of the run")->text(), "Waves, at \"dusk\"");
    closeAndWait(*user);

    user.emplace(kResumed, toQt(small_->config));
    EVENTUALLY(pageOf(*user) == "editor");
    closeAndWait(*user);
    user.emplace(kResumed);
    EVENTUALLY(pageOf(*user) == "editor" && user->shows("small.yaml"));
    user->press("Ctrl+4");
    closeAndWait(*user);

    // The config and the run outlast a session that opens neither.
    user.emplace(kResumed);
    closeAndWait(*user);
    QVERIFY(toQt(read_file(conf())).contains(toQt(run.folder().path())));
    user.emplace(kResumed);
    user->press("Ctrl+2");
    EVENTUALLY(pageOf(*user) == "editor" && user->shows("small.yaml"));
  }

  void damagedOrStaleStateIsHarmless() {
    const Json stale = {
        {"goal", Json::array({7})}, {"steps", -4}, {"tab", 99}, {"run", "/gone"}, {"host", "gone"}};
    std::string states = "[pages]\n";
    for (const char* page : {"wizard", "monitor", "checkpoints", "compare", "playground", "overlay", "data"})
      states += cat(page, "=", std::quoted(to_json_text(stale)), "\n");
    for (const std::string& text :
         {"[window]\ngeometry=01d9\npage=monitor\nrun=/gone\n" + states,
          std::string("[window]\npage=editor\nconfig=/gone.yaml\n[pages]\nwizard={\"goal\n"),
          std::string("\xFF[[\0=", 5)}) {
      small_->workspace.write(".config/calotype/studio.conf", text);
      Driver user(kResumed);
      awaitListing(user);
      QCOMPARE(pageOf(user), "welcome");
      QVERIFY(user.find<Banner>("Opening failure") == nullptr);
      user.press("Ctrl+Shift+N");
      EVENTUALLY(user.find<QSpinBox>("Steps to train")->value() > 1);
      closeAndWait(user);
      QVERIFY(toQt(read_file(conf())).contains("page=wizard"));
    }
  }

  void unsavedWorkIsAskedAboutBeforeClosing() {
    Driver user;
    auto* page = new PageWithUnsavedWork;
    pagesOf(user)->addWidget(page);
    user.window().close();
    QVERIFY(page->isVisible());
    user.answer("Cancel");
    QVERIFY(user.window().isVisible());
    user.window().close();
    user.answer("Discard");
    EVENTUALLY(!user.window().isVisible());
  }

  void everyPageWorksFromTheKeyboard() {
    const test::Outcome trained =
        test::run_calotype({"train", small_->config, "--set", "train.steps=4", "--set", "preview.every=4",
                            "--set", "checkpoint.every=2"});
    QVERIFY2(trained.status == 0, trained.err.c_str());
    Driver user;
    EVENTUALLY(user.find<QPushButton>("Train the quick start") && user.find<QListView>("Runs"));
    QSet<QString> visited;
    const auto inspect = [&](const QString& page) {
      EVENTUALLY(pageOf(user) == page);
      finishCommands();  // and so nothing appears during the round
      awaitListing(user);
      visited << page;
      QCOMPARE(page + user.unnamedControl(), page);
      QCOMPARE(page + user.tabOrderFault(), page);
      QVERIFY2(user.window().minimumSizeHint().width() <= 1280, qPrintable(page));
      user.press("Ctrl+3");
      user.press("F6");
      const QWidget* shown = pagesOf(user)->currentWidget();
      QVERIFY2(shown->findChildren<QWidget*>().isEmpty() || shown->isAncestorOf(QApplication::focusWidget()),
               qPrintable(page));
    };
    const QList<std::pair<QString, QString>> keys = {
        {"Ctrl+Shift+N", "wizard"}, {"Ctrl+2", "editor"},  {"Ctrl+4", "queue"},
        {"Ctrl+6", "checkpoints"},  {"Ctrl+7", "compare"}, {"Ctrl+8", "playground"},
        {"Ctrl+9", "overlay"},      {"Ctrl+D", "data"},    {"Ctrl+1", "welcome"}};
    for (const auto& [key, page] : keys) {
      user.press(key);
      inspect(page);
    }
    user.press("Ctrl+3");
    user.press("Space");
    EVENTUALLY(user.monitor().previews().shown());
    inspect("monitor");
    QCOMPARE(visited.size(), pagesOf(user)->count());

    user.press("F1");
    EVENTUALLY(user.find<RowTable>("Shortcuts"));
    QCOMPARE(user.unnamedControl() + user.tabOrderFault(), "");
    user.typeIn("Find a shortcut", "pause");
    QVERIFY(!user.find<RowTable>("Shortcuts")->findItems("Ctrl+P", Qt::MatchExactly, 2).isEmpty());
    QVERIFY(user.find<RowTable>("Shortcuts")->findItems("Ctrl+Q", Qt::MatchExactly, 2).isEmpty());
  }

  /// Qt gives such a key to neither action.
  void noPageTakesAKeyOfTheWindow() {
    Driver user;
    QSet<QKeySequence> taken;
    for (const QAction* action : user.window().actions()) {
      QVERIFY2(!taken.contains(action->shortcut()), qPrintable(action->text()));
      taken << action->shortcut();
    }
    for (const QAction* action : pagesOf(user)->findChildren<QAction*>())
      QVERIFY2(!taken.contains(action->shortcut()), qPrintable(action->text()));
  }

  void aRunThatEndsIsToldOnce() {
    test::WrittenRun old("Old");
    old.setState(RunState::Failed, "Long ago.");
    test::WrittenRun failing("<b>Fox</b> & hare");
    test::WrittenRun killed("Killed");
    test::WrittenRun stopped("Stopped");
    MockNotifications desktop;
    Driver user;
    awaitListing(user);
    stopped.setState(RunState::Stopped);
    failing.setState(RunState::Failed, "Out of memory.");
    EVENTUALLY(desktop.shown.size() == 1);
    QCOMPARE(desktop.shown[0],
             "Run failed: &lt;b&gt;Fox&lt;/b&gt; &amp; hare ended at step 0. Out of memory.");
    killed.kill();
    EVENTUALLY(desktop.shown.size() == 2);
    QVERIFY2(desktop.shown[1].startsWith("Run lost: Killed"), qPrintable(desktop.shown[1]));

    // A real run, which starts and ends between two looks, on a desktop that shows markup as it is.
    desktop.capabilities = QStringList{"actions"};
    QCOMPARE(small_->train({"train.steps=2", "train.name=A & B"}).status, 0);
    EVENTUALLY(desktop.shown.size() == 3);
    QCOMPARE(desktop.shown[2], "Run finished: A & B has trained 2 steps.");
    emit desktop.ActionInvoked(77, "default");  // another program's
    emit desktop.ActionInvoked(1, "default");
    EVENTUALLY(pageOf(user) == "monitor" && user.status().path == failing.folder().path());

    const QList<QAction*> actions = user.window().findChildren<QAction*>();
    QAction* notify = *std::ranges::find(actions, "Notify me when a run ends", &QAction::iconText);
    notify->trigger();
    test::WrittenRun("Unannounced").setState(RunState::Finished);
    awaitListing(user);
    finishBackgroundWork();
    QVERIFY(toQt(read_file(conf())).contains("notifications=false"));
    notify->trigger();
    failing.start(0);  // the next attempt is news again
    failing.setState(RunState::Finished);
    EVENTUALLY(desktop.shown.size() >= 4);
    QCOMPARE(desktop.shown.mid(3), QStringList{"Run finished: <b>Fox</b> & hare has trained 0 steps."});
  }

 private:
  std::optional<test::SmallRun> small_;
};

}  // namespace calotype::ui

/// The session bus is a daemon of this test's own, which can start no service. Qt looks for it only once.
int main(int argc, char** argv) {
  using namespace calotype;
  const test::Workspace home;
  const std::string address = "unix:path=" + (home / "bus").string();
  const fs::path config =
      home.write("bus.conf",
                 cat("<busconfig><listen>", address, R"(</listen><policy context="default"><allow own="*"/>)",
                     R"(<allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>)"));
  const test::Process daemon({"/usr/bin/dbus-daemon", "--nofork", "--config-file", config});
  if (!test::eventually([&] { return fs::exists(home / "bus"); })) return kExitFailure;
  ::setenv("DBUS_SESSION_BUS_ADDRESS", address.c_str(), 1);
  const QApplication application(argc, argv);
  ui::ShellTest tests;
  return QTest::qExec(&tests, argc, argv);
}

#include "shell_test.moc"
