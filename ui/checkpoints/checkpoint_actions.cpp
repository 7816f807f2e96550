#include "ui/checkpoints/checkpoint_actions.h"

#include <QMessageBox>
#include <QTimer>

#include <algorithm>

#include "core/base/paths.h"
#include "core/checkpoints/deletion.h"
#include "ui/checkpoints/checkpoint_dialogs.h"
#include "ui/checkpoints/tensor_inspector.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr int kMillisecondsToEnd = 2500;  // by when a cancelled command has been killed

QString nameOfRows(const CheckpointRows& rows) {
  return rows.size() == 1 ? rows[0].choice().title
                          : QObject::tr("%1 checkpoints").arg(formatCount(std::ssize(rows)));
}

QMessageBox* askAboutCheckpoints(QWidget* page, const QString& question, const QStringList& remarks) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, QObject::tr("Checkpoints"), {}, QMessageBox::Cancel, page);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->setTextFormat(Qt::PlainText);
  box->setText(question + "\n\n" + remarks.join('\n'));
  return box;
}

void addAnswer(QMessageBox* box, const QString& text, QMessageBox::ButtonRole role,
               const std::function<void()>& deed) {
  QPushButton* button = box->addButton(text, role);
  QObject::connect(box, &QMessageBox::finished, box, [=] {
    if (box->clickedButton() == button) deed();
  });
}

/// An export that is ended leaves its hidden, half-written folder.
void removeUnfinishedExport(const fs::path& destination) {
  const std::string start = "." + destination.filename().string() + ".";
  for (const auto& entry : fs::directory_iterator(destination.parent_path())) {
    if (is_staging_path(entry) && entry.path().filename().string().starts_with(start)) fs::remove_all(entry);
  }
}

}  // namespace

CheckpointActions::CheckpointActions(const CheckpointModel* model, CheckpointJobs* jobs, QWidget* page)
    : QObject(page), model_(model), jobs_(jobs), page_(page) {
  connect(jobs, &CheckpointJobs::failed, this, &CheckpointActions::failed);
  connect(jobs, &CheckpointJobs::ended, this, &CheckpointActions::changed);
}

void CheckpointActions::run(const QStringList& arguments, const std::function<void(const QString&)>& done) {
  runCalotype(
      this, arguments,
      [this, done](const QString& output) {
        emit changed();
        done(output);
      },
      [this, arguments, done](const QString& message) {
        emit changed();
        emit told({});
        if (message.endsWith(toQt(std::string(kAdviceToForce))))
          return offerToForce(message, arguments, done);
        emit failed(asSentence(message));
      });
}

void CheckpointActions::offerToForce(const QString& refusal, const QStringList& arguments,
                                     const std::function<void(const QString&)>& done) {
  QString needs = refusal.chopped(std::ssize(kAdviceToForce)).trimmed();
  for (const CheckpointRow& row : model_->allRows()) {
    if (needs.contains(row.path)) needs.replace(row.path, row.choice().title);
  }
  QMessageBox* box = askAboutCheckpoints(
      page_, tr("Delete what another run needs?"),
      {needs,
       {},
       tr("Such a run may then be unable to start again, to resume or to draw. This cannot be undone.")});
  addAnswer(box, tr("Delete all the same"), QMessageBox::DestructiveRole,
            [=, this] { run(arguments + QStringList{"--force"}, done); });
  box->setDefaultButton(QMessageBox::Cancel);
  box->open();
}

void CheckpointActions::runForEach(const QString& command, CheckpointRows rows, const QStringList& flags,
                                   const QString& success) {
  if (rows.empty()) return emit told(success);
  const fs::path folder = rows.front().run->status.path;
  QStringList arguments = {"checkpoints", command, toQt(folder)};
  std::erase_if(rows, [&](const CheckpointRow& row) {
    const bool isOfRun = row.run->status.path.native() == folder.native();
    if (isOfRun) arguments << QString("--step=%1").arg(row.record->step);
    return isOfRun;
  });
  run(arguments + flags, [=, this](const QString&) { runForEach(command, rows, flags, success); });
}

void CheckpointActions::withWeights(CheckpointRows rows, const std::function<void()>& then,
                                    bool isForExport) {
  std::erase_if(rows, [](const CheckpointRow& row) { return row.record->is_here; });
  if (rows.empty()) return then();
  const CheckpointRow row = rows.front();
  rows.erase(rows.begin());
  jobs_->add(
      {.title = tr("Fetching %1 from %2").arg(row.choice().title, row.run->host),
       .arguments = {"fetch", toQt(row.run->status.path), QString("--step=%1").arg(row.record->step)},
       .done = [this, rows, then, isForExport](const QString&) { withWeights(rows, then, isForExport); },
       .leadsToExport = isForExport});
}

void CheckpointActions::fetch(const CheckpointRows& rows) {
  CheckpointRows away = rows;
  std::erase_if(away, [](const CheckpointRow& row) { return row.record->is_here; });
  withWeights(away, [this, name = nameOfRows(away)] { emit told(tr("Fetched %1.").arg(name)); });
}

void CheckpointActions::compare(const CheckpointRows& rows) {
  CheckpointRows ordered = rows;
  // Columns read from left to right as a run went.
  if (std::ranges::count(rows, rows.front().run, &CheckpointRow::run) == std::ssize(rows))
    std::ranges::sort(ordered, {}, [](const CheckpointRow& row) { return row.record->step; });
  ModelChoices models;
  for (const CheckpointRow& row : ordered) models << row.choice();
  withWeights(ordered, [this, models] { emit compareAsked(models); });
}

void CheckpointActions::play(const CheckpointRow& row) {
  withWeights({row}, [this, model = row.choice()] { emit playAsked(model); });
}

void CheckpointActions::inspect(const CheckpointRow& row) {
  withWeights({row}, [this, row] { (new TensorInspector(row, page_))->show(); });
}

void CheckpointActions::evaluate(const CheckpointRows& rows) {
  auto* dialog = new EvaluateDialog(rows, habits_.evaluationFlags, page_);
  connect(dialog, &QDialog::accepted, this, [this, dialog, rows] {
    const QStringList flags = habits_.evaluationFlags = dialog->flags();
    for (const CheckpointRow& row : rows) {
      withWeights({row}, [this, flags, model = row.choice()] {
        jobs_->add({tr("Evaluating %1").arg(model.title), QStringList{"eval", model.model} + flags,
                    [this, model](const QString&) {
                      emit told(tr("Evaluated %1. Beside its report is a sheet of the samples that are "
                                   "closest to real pictures.")
                                    .arg(model.title),
                                model.model + ".eval");
                    }});
      });
    }
  });
  dialog->open();
}

void CheckpointActions::exportRow(const CheckpointRow& row) {
  auto* dialog = new ExportDialog(
      row, habits_.exportFolder.isEmpty() ? home_folder() : toPath(habits_.exportFolder), page_);
  connect(dialog, &QDialog::accepted, this, [this, dialog, row] {
    const fs::path out = dialog->destination();
    const QString folder = habits_.exportFolder = toQt(out.parent_path());
    const ModelChoice model = row.choice();
    const auto tell = [this, model, folder](QString output) {
      emit told(output.replace(model.model, model.title).trimmed(), folder);
    };
    const auto tidy = [this, out] {
      QTimer::singleShot(kMillisecondsToEnd, this, [this, out] {
        if (!jobs_->isBusy())  // or it may be another try's
          runInBackground(this, [out] { removeUnfinishedExport(out); }, [] {}, [](const QString&) {});
      });
    };
    const CheckpointJobs::Job job{.title = tr("Exporting %1").arg(model.title),
                                  .arguments = QStringList{"export", model.model} + dialog->flags(),
                                  .done = tell,
                                  .cancelled = tidy,
                                  .outlivesWindow = true,
                                  .leadsToExport = true};
    withWeights({row}, [this, job] { jobs_->add(job); }, true);
  });
  dialog->open();
}

void CheckpointActions::resume(const CheckpointRow& row) {
  auto* dialog = new ResumeDialog(row, page_);
  connect(dialog, &QDialog::accepted, this, [this, dialog, row] {
    const auto relaunch = [this, flags = dialog->flags()](const QString& folder) {
      run(QStringList{"resume", folder} + flags, [this, folder](const QString&) {
        emit told({});
        emit runChosen(toPath(folder));
      });
    };
    emit told(tr("Resuming from %1…").arg(row.choice().title));
    if (ResumeDialog::resumesInPlace(row)) return relaunch(toQt(row.run->status.path));
    run({"checkpoints", "branch", row.path},
        [relaunch](const QString& printed) { relaunch(printed.chopped(1)); });
  });
  dialog->open();
}

void CheckpointActions::fork(const CheckpointRow& row) {
  if (!row.record->is_on_host) return draftFork(row, false);
  QMessageBox* box =
      askAboutCheckpoints(page_, tr("Where will the new run train?"),
                          {tr("On %1 it finds the checkpoint and the data where they are. Here it needs a "
                              "fetched checkpoint, and the data on this machine.")
                               .arg(row.run->host)});
  addAnswer(box, tr("Here"), QMessageBox::AcceptRole,
            [this, row] { withWeights({row}, [this, row] { draftFork(row, false); }); });
  addAnswer(box, tr("On %1").arg(row.run->host), QMessageBox::AcceptRole,
            [this, row] { draftFork(row, true); });
  box->open();
}

void CheckpointActions::draftFork(const CheckpointRow& row, bool isThere) {
  const auto draft = [this, row, isThere](const QString& remark) {
    run(QStringList{"checkpoints", "fork", row.path} + (isThere ? QStringList{"--there"} : QStringList()),
        [this, remark](const QString& yaml) { emit draftAsked(remark + yaml); });
  };
  const bool isExposed =
      is_under_way(row.run->status.state) && !row.record->is_pinned && (isThere || row.run->host.isEmpty());
  if (!isExposed) return draft({});
  run({"checkpoints", "pin", row.path}, [draft](const QString&) {
    draft(tr("# The checkpoint has been pinned, or its run would soon remove it.\n"));
  });
}

void CheckpointActions::togglePins(const CheckpointRows& rows) {
  const bool areAllPinned =
      std::ranges::all_of(rows, [](const CheckpointRow& row) { return row.record->is_pinned; });
  runForEach(areAllPinned ? "unpin" : "pin", rows, {});
}

void CheckpointActions::remove(const CheckpointRows& rows) {
  CheckpointRows doomed = rows;
  const size_t pinned = std::erase_if(doomed, [](const CheckpointRow& row) { return row.record->is_pinned; });
  const size_t inUse = std::erase_if(
      doomed, [](const CheckpointRow& row) { return row.isNewest() && is_under_way(row.run->status.state); });
  QStringList remarks;
  if (pinned > 0) remarks << tr("A pinned checkpoint stays. Unpin it to delete it.");
  if (inUse > 0)
    remarks << tr(
        "The newest checkpoint of a run that has not ended stays, as the run would resume from it.");
  if (doomed.empty()) return emit failed(remarks.join(' '));

  uint64_t bytes = 0;
  QStringList hosts;
  for (const CheckpointRow& row : doomed) {
    bytes += row.record->bytes;
    if (row.record->is_on_host && !hosts.contains(row.run->host)) hosts << row.run->host;
  }
  remarks.prepend(tr("%1 are deleted for good%2, with any notes and scores.")
                      .arg(bytesText(static_cast<double>(bytes)),
                           hosts.isEmpty() ? QString() : tr(", here and on %1").arg(hosts.join(", "))));
  const QString name = nameOfRows(doomed);

  QMessageBox* box = askAboutCheckpoints(page_, tr("Delete %1?").arg(name), remarks);
  if (std::ranges::all_of(
          doomed, [](const CheckpointRow& row) { return row.record->is_here && row.record->is_on_host; })) {
    addAnswer(box, tr("Delete only the copy here"), QMessageBox::ActionRole, [=, this] {
      runForEach("delete", doomed, {"--copy"}, tr("Deleted the copy of %1.").arg(name));
    });
  }
  addAnswer(box, tr("Delete"), QMessageBox::DestructiveRole,
            [=, this] { runForEach("delete", doomed, {}, tr("Deleted %1.").arg(name)); });
  box->setDefaultButton(QMessageBox::Cancel);
  box->open();
}

}  // namespace calotype::ui
