// The studio with other machines, many ranks and the queue.
#include <QCheckBox>
#include <QListWidget>
#include <QSettings>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/run/preview_index.h"
#include "tests/support/small_run.h"
#include "tests/support/ssh_server.h"
#include "tests/ui/driver.h"
#include "tests/ui/needs.h"
#include "tests/ui/written_run.h"
#include "ui/models/commands.h"
#include "ui/widgets/picture_grid.h"

#define START_SERVER()                        \
  QSKIP_WITHOUT(test::SshServer::obstacle()); \
  server_.emplace(small_->workspace / "server")

namespace calotype::ui {
namespace {

/// The cells of a visible table's row, or nothing.
QString rowText(test::Driver& user, const QString& name, int row) {
  const auto* table = user.find<RowTable>(name);
  if (table == nullptr || row >= table->topLevelItemCount()) return {};
  QStringList cells;
  for (int column = 0; column < table->columnCount(); ++column)
    cells << table->topLevelItem(row)->text(column);
  return cells.join('|');
}

void clickRow(RowTable* table, int row) {
  QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                    table->visualItemRect(table->topLevelItem(row)).center());
}

}  // namespace

class RemoteStudioTest : public QObject {
  Q_OBJECT

 private slots:
  void init() {
    small_.emplace();
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, toQt(small_->workspace / ".config"));
  }
  void cleanup() {
    finishCommands();
    finishBackgroundWork();
    server_.reset();
    for (const RunStatus& run : list_runs()) {  // the newest first, so that none that waits gets to start
      if (!run.remote) test::run_calotype({"stop", run.path, "--force"});
    }
  }

  void twoRanksOverSshOutliveTheConnection() {
    START_SERVER();
    const Host lab = server_->host("lab");
    test::Driver user;
    user.click("Hosts…");
    user.typeIn("Name", "lab");
    user.typeIn("Port", "none");
    user.click("Test the connection");
    EVENTUALLY(user.shows("Port must be a number"));
    user.find<QLineEdit>("Port")->clear();
    user.typeIn("SSH config", toQt(lab.ssh_config));
    user.click("Test the connection");
    EVENTUALLY(user.shows("Calotype is not installed there"));
    user.typeIn("Program there", toQt(lab.program));
    user.click("Test the connection");
    EVENTUALLY(user.shows(toQt(server_->home())) && user.shows("Memory"));
    QCOMPARE(user.unnamedControl(), "");
    user.click("Done");
    QVERIFY(read_hosts() == std::vector{lab});

    // The dataset is only there, so the editor finds a problem that does not stop this launch.
    fs::create_directory_symlink(test::fashion_mnist(), server_->home() / "their pictures");
    user.window().open(toQt(small_->config));
    user.typeInField("data.path", "~/their pictures/t10k-images-idx3-ubyte.gz");
    user.typeInField("train.steps", "100000");
    user.typeInField("preview.every", "10");
    user.typeInField("checkpoint.every", "0");
    EVENTUALLY(user.shows("1 problem") && !user.find<QPushButton>("Train")->isEnabled());
    user.click("Launch options…");
    user.click("Launch");
    EVENTUALLY(user.find<Banner>("Launch refusal") && user.shows("does not exist"));
    user.choose("Machine", "lab");
    user.typeIn("Ranks", "2");
    user.choose("Sharding", "ZeRO-3");
    QCOMPARE(user.unnamedControl(), "");
    user.click("Launch");

    const auto loss = [&] { return user.find<MetricPlot>("Loss"); };
    const auto& shown = user.monitor().previews().shown();
    const auto showsPicturesFrom = [&](int64_t step) {
      if (!shown || shown->mark.step < step) return false;
      const fs::path there =
          preview_folder(test::SshServer::original_of(RunFolder(user.status().path)), shown->mark.step);
      const QImage drawn(toQt(there / "000.png"));
      const auto* strip = user.find<PictureGrid>("Filmstrip");
      return user.find<PictureGrid>("Samples")->pictures().value(0) == drawn &&
             strip->pictures().size() > 1 && strip->pictures().last() == drawn;
    };
    EVENTUALLY(loss() && loss()->line().size() >= 2 && showsPicturesFrom(1));
    EVENTUALLY(user.shows("on lab") && user.shows("2 ranks, zero3"));
    const RunFolder original = test::SshServer::original_of(RunFolder(user.status().path));

    server_->cut();
    EVENTUALLY(user.shows("Out of reach") && user.shows("No news from lab"));
    const int64_t cutAt = user.status().step;
    EVENTUALLY(read_status(original).step > cutAt + 25);
    QCOMPARE(user.status().step, cutAt);
    server_->start();
    EVENTUALLY(showsPicturesFrom(cutAt + 11) && loss()->view().to > static_cast<double>(cutAt + 25));
    EVENTUALLY(!user.find<Banner>("Connection") && user.shows("Running"));

    user.chooseTab("Curves or log", 2);
    EVENTUALLY(rowText(user, "Ranks", 1).startsWith("1|" + toQt(host_name()) + "|CPU|"));
    user.click("Stop");
    EVENTUALLY(user.shows("Stopped"));
    const int64_t end = read_status(original).step;
    EVENTUALLY(std::ssize(user.monitor().watcher().history().metric("loss").curve) ==
               end);  // none is missing
    user.click("Fetch the checkpoint");
    EVENTUALLY(user.shows("fetched at " + formatCount(end)));
  }

  void aHostIsInstalledFromItsDialogAndRemoved() {
    START_SERVER();
    // This host's tar cannot unpack, which ends the installation before it would build.
    fs::permissions(small_->workspace.write("tools/tar", "#!/bin/sh\necho 'no room here'; exit 1\n"),
                    fs::perms::owner_all);
    Host lab = server_->host("lab");
    lab.setup = cat("PATH=", shell_quoted(small_->workspace / "tools"), ":$PATH");
    save_host(lab);
    test::Driver user;
    user.click("Hosts…");
    user.click("Install Calotype there…");
    user.answer("Install");
    EVENTUALLY(user.shows("The installation on lab failed"));
    QVERIFY(user.find<LogView>("Build output")->toPlainText().contains("no room here"));
    user.click("Remove");
    EVENTUALLY(user.find<QLineEdit>("Name")->text().isEmpty());
    QVERIFY(read_hosts().empty());
  }

  void editsOfAHostAreSavedWhenAnotherIsChosen() {
    for (const char* name : {"box", "lab"}) save_host({.name = name});
    test::Driver user;
    user.click("Hosts…");
    const auto isEdited = [&](const char* name) { return user.find<QLineEdit>("Name")->text() == name; };
    EVENTUALLY(isEdited("box") && user.find<QListWidget>("Hosts")->count() == 2);
    user.typeIn("Port", "-1");
    QTest::keyClick(user.find<QListWidget>("Hosts"), Qt::Key_Down);
    EVENTUALLY(user.find<Banner>("Host refusal") && user.find<QListWidget>("Hosts")->currentRow() == 0);
    user.typeIn("Port", "2200");
    QTest::keyClick(user.find<QListWidget>("Hosts"), Qt::Key_Down);
    EVENTUALLY(isEdited("lab"));
    user.click("Add");
    user.typeIn("Name", "box");
    user.click("Done");
    EVENTUALLY(user.shows("a host called box already"));
    user.click("Cancel");
    QVERIFY(read_hosts() == std::vector<Host>({{.name = "box", .port = "2200"}, {.name = "lab"}}));
  }

  void aJobInTheQueueOfAHostIsOpened() {
    START_SERVER();
    save_host(server_->host("lab"));
    const test::Outcome queued =
        test::run_calotype({"train", small_->config, "--host", "lab", "--queue", "--set", "train.steps=1e5"});
    QVERIFY2(queued.status == 0, queued.err.c_str());
    fs::remove_all(trim(queued.out));  // as if somebody else had queued it
    test::Driver user;
    user.click("Queue");
    EVENTUALLY(user.shows("Nothing is queued"));
    server_->cut();
    user.choose("Queue of", "lab");
    EVENTUALLY(user.shows("Cannot reach lab"));
    server_->start();
    user.click("Try again");
    EVENTUALLY(rowText(user, "Jobs", 0).startsWith("|small|"));
    clickRow(user.find<RowTable>("Jobs"), 0);
    user.click("Open");
    EVENTUALLY(user.status().remote && user.status().step > 0);
  }

  void theLaunchDialogShowsBusyGpusAndSaysItsCommand() {
    test::Driver user;
    user.click("Launch options…");
    EVENTUALLY(user.shows("of disk free"));  // from the real `calotype doctor`
    Json doctor = test::run_calotype({"doctor", "--json"}).json();
    doctor["slurm"] = false;
    doctor["gpus"] = Json::array();
    for (const int index : {0, 1, 2}) {
      doctor["gpus"].push_back({{"index", index},
                                {"name", "NVIDIA H100"},
                                {"memory_bytes", 8e10},
                                {"used_bytes", index == 1 ? 6e10 : 0},
                                {"busy", index == 1}});
    }
    user.window().findChild<HostModel*>()->setReport({}, MachineReport::from(doctor));
    EVENTUALLY(user.shows("3 × H100") && user.shows("busy, 60"));
    user.click("GPU 2");
    user.click("GPU 1");
    QVERIFY(user.shows("GPU 1 is busy") && user.shows("train quickstart.yaml --gpus 1,2"));
    user.chooseTab("Start", 2);
    user.typeIn("Partition", "big ones");
    user.typeIn("Time limit", "2:00:00");
    user.typeIn("Nodes", "3");
    user.typeIn("GPUs per node", "8");
    QVERIFY(user.shows("no sbatch") && !user.find<QCheckBox>("GPU 1"));
    QVERIFY(user.shows(".yaml --slurm --partition 'big ones' --time 2:00:00 --nodes 3 --gpus-per-node 8"));
  }

  void theQueueIsFilledWatchedAndThinned() {
    for (const char* name : {"first", "second"}) {
      const test::Outcome outcome =
          test::run_calotype({"train", small_->config, "--queue", "--set", "train.steps=1e5", "--set",
                              cat("train.name=", name)});
      QVERIFY2(outcome.status == 0, outcome.err.c_str());
    }
    test::Driver user;
    user.window().open(toQt(small_->config));
    EVENTUALLY(user.shows("No problems"));
    user.click("Launch options…");
    user.chooseTab("Start", 1);
    user.click("Launch");
    EVENTUALLY(user.shows("Queued") && user.find<Banner>("Reason") && !user.status().reason.empty());

    user.click("Queue");
    EVENTUALLY(rowText(user, "Jobs", 0).startsWith("|first|Running") &&
               rowText(user, "Jobs", 2).startsWith("2|small|Queued"));
    QCOMPARE(user.unnamedControl(), "");
    clickRow(user.find<RowTable>("Jobs"), 1);
    user.click("Remove from the queue");
    EVENTUALLY(rowText(user, "Jobs", 1).startsWith("1|small|Queued"));
    clickRow(user.find<RowTable>("Jobs"), 1);
    user.click("Open");
    user.click("Cancel the job");
    EVENTUALLY(user.status().name == "small" && user.shows("Stopped"));
  }

  void ranksAreShownAsTheyReport() {
    test::WrittenRun run("Ranks");
    run.start(0);
    test::Driver user;
    user.chooseRun(0);
    user.chooseTab("Curves or log", 2);
    EVENTUALLY(user.shows("No readings yet"));
    Json rank = {
        {"rank", 0},           {"host", "a"},          {"device", "cuda:3"},  {"samples_per_second", 12.34},
        {"step_seconds", 0.5}, {"wait_seconds", 0.05}, {"memory_bytes", 2e9}, {"gpu_use", 0.97}};
    Json ranks = Json::array({rank});
    rank.update({{"rank", 1}, {"gpu_use", nullptr}});
    ranks.push_back(rank);
    run.addEvent("ranks", {{"step", 7}, {"ranks", ranks}});
    EVENTUALLY(user.shows("at step 7"));
    QCOMPARE(rowText(user, "Ranks", 0), "0|a|CUDA:3|12.3|500 ms|10%|" + toQt(format_bytes(2e9)) + "|97%");
    QVERIFY(rowText(user, "Ranks", 1).endsWith("|–"));
    run.start(0);
    EVENTUALLY(user.shows("No readings yet"));
  }

 private:
  std::optional<test::SmallRun> small_;
  std::optional<test::SshServer> server_;
};

}  // namespace calotype::ui

QTEST_MAIN(calotype::ui::RemoteStudioTest)
#include "remote_test.moc"
