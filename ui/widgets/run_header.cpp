#include "ui/widgets/run_header.h"

#include <QDesktopServices>
#include <QMessageBox>
#include <QUrl>

#include "core/base/text.h"
#include "core/remote/follow.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/changes_dialog.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/previews_dialog.h"
#include "ui/widgets/sidebar.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kProgressParts = 10'000;
/// A mirror that has heard nothing for this long is not being followed yet.
constexpr double kStaleSeconds = 30;

QString summaryOf(const RunStatus& status, const RunHistory& history) {
  QStringList parts;
  if (status.total_steps > 0) parts << RunHeader::tr("Step %1").arg(progressText(status));
  if (status.state == RunState::Running && !isOutOfReach(status)) {
    if (!status.reason.empty()) parts << toQt(status.reason);
    if (const double seconds = status.seconds_per_step.value_or(0); seconds > 0) {
      parts << (seconds < 1 ? RunHeader::tr("%1 steps/s").arg(1 / seconds, 0, 'f', 1)
                            : RunHeader::tr("%1 s/step").arg(seconds, 0, 'f', 1));
    }
    if (const auto left = status.seconds_left())
      parts << RunHeader::tr("%1 left").arg(toQt(format_duration(*left)));
  }
  if (status.checkpoint_step) parts << RunHeader::tr("saved at %1").arg(formatCount(*status.checkpoint_step));
  if (status.remote && status.remote->fetched_step)
    parts << RunHeader::tr("fetched at %1").arg(formatCount(*status.remote->fetched_step));
  if (status.remote) parts << RunHeader::tr("on %1").arg(hostsText(status));
  parts << deviceText(status.device) << toQt(history.description());
  parts.removeAll({});
  return parts.isEmpty() && is_alive(status.state) ? RunHeader::tr("Starting…") : parts.join(" · ");
}

}  // namespace

RunHeader::RunHeader(RunWatcher* watcher)
    : watcher_(watcher),
      name_(new ElidedLabel("title")),
      state_(makeLabel()),
      summary_(new ElidedLabel("muted")),
      notice_(makeLabel({}, "muted")),
      progress_(named(new QProgressBar, tr("Progress"))),
      connection_(new Banner(tr("Connection"))),
      reason_(new Banner(tr("Reason"))),
      refusal_(new Banner(tr("Refusal"))),
      resume_(addCommand("resume", tr("&Resume"), themeIcon("play", "onAccent"), tr("Ctrl+R"),
                         tr("Carry on training"))),
      amend_(addControl(tr("Resume with &changes…"), {}, tr("Ctrl+Shift+R"),
                        tr("Train longer, or with other settings"))),
      pause_(
          addCommand("pause", tr("&Pause"), themeIcon("pause"), tr("Ctrl+P"), tr("Hold the run in memory"))),
      stop_(addCommand("stop", tr("&Stop"), themeIcon("stop"), tr("Ctrl+."),
                       tr("Save and stop. It can be resumed"))),
      save_(
          addCommand("save", tr("Save &now"), themeIcon("save"), tr("Ctrl+K"), tr("Write a checkpoint now"))),
      preview_(addCommand("preview", tr("Pre&view now"), themeIcon("picture"), tr("Ctrl+G"),
                          tr("Draw a sample grid now"))),
      editPreviews_(addControl(tr("Edit the prev&iews…"), themeIcon("edit-previews"), tr("Ctrl+Shift+G"),
                               tr("Change the prompts or classes that the previews show"))),
      cancel_(addCommand("stop", tr("Cance&l the job"), themeIcon("close"), {},
                         tr("Take it out of the line. It can be resumed"))),
      fetch_(addCommand("fetch", tr("Fe&tch the checkpoint"), themeIcon("download"), {},
                        tr("Copy the newest checkpoint to this machine"))),
      forceStop_(
          addControl(tr("Stop &without saving…"), {}, {}, tr("Give up the steps since the last checkpoint"))),
      edit_(addControl(tr("&Edit as a new run"), themeIcon("settings"), tr("Ctrl+E"),
                       tr("Edit these settings as a new run"))),
      reveal_(addControl(tr("Show the &folder"), themeIcon("folder"), {}, tr("Show the run's folder"))),
      resumeButton_(makeButton(resume_, "primary")),
      amendButton_(makeButton(amend_)),
      forceButton_(makeButton(forceStop_)),
      cancelButton_(makeButton(cancel_)),
      fetchButton_(makeIconButton(fetch_)),
      retryButton_(makeButton(tr("Try now"))),
      liveButtons_{makeButton(pause_), makeButton(stop_), makeButton(save_), makeButton(preview_),
                   makeIconButton(editPreviews_)} {
  state_->setObjectName("state");
  state_->setFixedHeight(20);
  progress_->setRange(0, kProgressParts);
  progress_->setTextVisible(false);
  connection_->addButton(retryButton_);
  reason_->addButton(forceButton_);
  refusal_->addCloseButton();

  QHBoxLayout* top = makeRow({name_, state_, nullptr, resumeButton_, amendButton_, cancelButton_}, 6);
  top->insertSpacing(1, 4);
  for (QAbstractButton* button : liveButtons_) top->addWidget(button);
  top->addWidget(fetchButton_);
  top->addWidget(makeIconButton(edit_));
  top->addWidget(makeIconButton(reveal_));
  top->addStrut(30);
  QHBoxLayout* facts = makeRow({notice_});
  facts->insertWidget(0, summary_, 1);
  QVBoxLayout* column = makeColumn({progress_, connection_, reason_, refusal_});
  QVBoxLayout* words = makeColumn({}, 2);
  words->addLayout(top);
  words->addLayout(facts);
  column->insertLayout(0, words);
  setLayout(column);

  noticeTimer_.setSingleShot(true);
  connect(&noticeTimer_, &QTimer::timeout, notice_, &QLabel::clear);
  connect(amend_, &QAction::triggered, this, &RunHeader::askForChanges);
  connect(editPreviews_, &QAction::triggered, this, &RunHeader::editPreviews);
  connect(forceStop_, &QAction::triggered, this, &RunHeader::confirmForcedStop);
  connect(retryButton_, &QPushButton::clicked, this, [this] { watcher_->command("sync"); });
  connect(edit_, &QAction::triggered, this, &RunHeader::editAsked);
  connect(reveal_, &QAction::triggered, this,
          [this] { QDesktopServices::openUrl(QUrl::fromLocalFile(toQt(watcher_->run()))); });
  connect(watcher, &RunWatcher::statusChanged, this, &RunHeader::refresh);
  connect(watcher, &RunWatcher::restarted, this, [this] {
    refusal_->hide();
    notice_->clear();
    refresh();
  });
  connect(watcher, &RunWatcher::commandFailed, this, [this](const QString& verb, const QString& message) {
    notice_->clear();
    if (verb == "sync") return;  // the banner of the connection says why
    refusal_->present(Banner::Tone::Error, tr("Could not %1. %2").arg(verb, asSentence(message)));
  });
  connect(watcher, &RunWatcher::commandApplied, this, [this](const QString& verb) {
    notice_->setText(verb == "save"      ? tr("Checkpoint saved")
                     : verb == "preview" ? tr("Preview drawn")
                     : verb == "fetch"   ? tr("Checkpoint fetched")
                                         : QString());
    noticeTimer_.start(4000);
  });
  connect(&Theme::instance(), &Theme::changed, this, &RunHeader::refresh);
  refreshControls();
}

QAction* RunHeader::addControl(const QString& text, const QIcon& icon, const QString& keys,
                               const QString& tip) {
  QAction* action = controls_.emplace_back(makeAction(this, text, icon, keys));
  action->setToolTip(tip);
  return action;
}

QAction* RunHeader::addCommand(const QString& verb, const QString& text, const QIcon& icon,
                               const QString& keys, const QString& tip) {
  QAction* action = addControl(text, icon, keys, tip);
  connect(action, &QAction::triggered, this, [this, verb] { send(verb); });
  return action;
}

void RunHeader::send(const QString& verb, const QStringList& options) {
  refusal_->hide();
  noticeTimer_.stop();
  notice_->setText(verb == "fetch" ? tr("Fetching the checkpoint…")
                                   : tr("Waiting for the trainer to %1…").arg(verb));
  watcher_->command(verb, options);
}

void RunHeader::askForChanges() {
  auto* dialog = new ChangesDialog(QString("train.steps=%1").arg(watcher_->status()->total_steps), this);
  connect(dialog, &QDialog::accepted, this, [this, dialog] { send("resume", dialog->arguments()); });
  connect(watcher_, &RunWatcher::restarted, dialog, &QDialog::reject);  // it was about another run
  dialog->open();
}

void RunHeader::editPreviews() {
  auto* dialog = new PreviewsDialog(watcher_->run(), this);
  connect(dialog, &QDialog::accepted, this, [this] {
    notice_->setText(tr("Previews changed"));
    noticeTimer_.start(4000);
  });
  connect(watcher_, &RunWatcher::restarted, dialog, &QDialog::reject);
  dialog->open();
}

void RunHeader::confirmForcedStop() {
  auto* question = new QMessageBox(QMessageBox::NoIcon, tr("Stop without saving"), tr("Stop without saving?"),
                                   QMessageBox::Cancel, this);
  question->setInformativeText(tr("The steps since the last checkpoint will be lost."));
  question->setAttribute(Qt::WA_DeleteOnClose);
  const QPushButton* stop = question->addButton(tr("Stop"), QMessageBox::DestructiveRole);
  connect(stop, &QPushButton::clicked, this, [this] { send("stop", {"--force"}); });
  connect(watcher_, &RunWatcher::restarted, question, &QDialog::reject);
  question->open();
}

void RunHeader::refresh() {
  refreshControls();
  const std::optional<RunStatus>& status = watcher_->status();
  state_->setVisible(status.has_value());
  if (!status) {
    name_->clear();
    summary_->setText(tr("Reading the run…"));
    progress_->setValue(0);
    reason_->hide();
    connection_->hide();
    return;
  }
  name_->setText(toQt(status->name));
  state_->setText(stateTitle(*status));
  const QString pill = QString(
                           "color: %1; background: %2; border-radius: 10px; padding: 0 6px; font-size: "
                           "8.5pt; font-weight: 600")
                           .arg(themeColor(stateColor(*status)).name(),
                                themeColor(stateColor(*status), 0.14).name(QColor::HexArgb));
  if (state_->styleSheet() != pill) {
    state_->setStyleSheet(pill);
    progress_->setStyleSheet(
        QString("::chunk { background: %1 }").arg(themeColor(stateColor(*status)).name()));
  }
  summary_->setText(summaryOf(*status, watcher_->history()));
  progress_->setValue(static_cast<int>(progressShare(*status) * kProgressParts));
  explainState(*status);
  explainConnection(*status);
}

void RunHeader::refreshControls() {
  const std::optional<RunStatus>& status = watcher_->status();
  const RunState state = status ? status->state : RunState::Queued;
  const bool isLive = is_alive(state);
  const bool canResume =
      state != RunState::Running && state != RunState::Finished && state != RunState::Queued;
  const auto allow = [this](QAction* action, const QString& verb, bool allowed) {
    action->setEnabled(allowed && isVisible() && !watcher_->isPending(verb));
  };
  allow(resume_, "resume", canResume);
  const bool hasEnded = !isLive && state != RunState::Queued;
  allow(amend_, "resume", hasEnded);
  allow(pause_, "pause", state == RunState::Running);
  allow(stop_, "stop", isLive);
  allow(save_, "save", isLive);
  allow(preview_, "preview", isLive);
  allow(editPreviews_, "preview", isLive);
  allow(forceStop_, {}, isLive);
  const bool isWaiting = status && state == RunState::Queued;
  const bool isRemote = status && status->remote;
  allow(cancel_, "stop", isWaiting);
  allow(fetch_, "fetch", isRemote && status->checkpoint_step);
  cancelButton_->setVisible(isWaiting);
  fetchButton_->setVisible(isRemote);
  retryButton_->setEnabled(!watcher_->isPending("sync"));
  allow(edit_, {}, status.has_value());
  allow(reveal_, {}, status.has_value());
  resumeButton_->setVisible(canResume);
  amendButton_->setVisible(hasEnded);
  for (QAbstractButton* button : liveButtons_)
    button->setVisible(isLive && (button != liveButtons_.front() || !canResume));
}

void RunHeader::explainState(const RunStatus& status) {
  const QString reason = asSentence(toQt(status.reason));
  const QString outlook =
      status.checkpoint_step ? tr("Resume carries on from step %1.").arg(formatCount(*status.checkpoint_step))
                             : tr("It has no checkpoint, so Resume starts it again.");
  forceButton_->setVisible(status.state == RunState::Paused);
  if (!status.responsive) {
    reason_->present(Banner::Tone::Warning,
                     tr("The trainer is alive, but has been silent for over a minute."));
  } else if (status.state == RunState::Queued) {
    reason_->present(Banner::Tone::Info, reason.isEmpty() ? tr("Waiting to start.") : reason);
  } else if (status.state == RunState::Lost) {
    reason_->present(Banner::Tone::Warning, reason + ' ' + outlook);
  } else if (status.state == RunState::Failed) {
    reason_->present(Banner::Tone::Error,
                     reason.isEmpty() ? tr("The run failed. Its log may say why.") : reason);
  } else {
    reason_->present(Banner::Tone::Warning, status.state == RunState::Paused ? reason : QString());
  }
}

void RunHeader::explainConnection(const RunStatus& status) {
  retryButton_->setVisible(isOutOfReach(status));
  if (!status.remote || is_settled(status)) {
    connection_->hide();
    return;
  }
  const RemoteStatus& remote = *status.remote;
  const QString host = toQt(remote.hosts.front());
  if (isOutOfReach(status)) {
    connection_->present(
        Banner::Tone::Warning,
        tr("No news from %1 since %2, when the run was %3. It does not need the connection, and "
           "this page will catch up.\n%4")
            .arg(host, toQt(format_local_time(remote.heard, "%a %H:%M")), toQt(state_name(status.state)),
                 asSentence(toQt(remote.problem))));
  } else {
    const bool isBehind = !remote.is_caught_up || unix_time() - remote.heard > kStaleSeconds;
    connection_->present(Banner::Tone::Info, isBehind ? tr("Catching up with %1…").arg(host) : QString());
  }
}

void RunHeader::showEvent(QShowEvent* /*event*/) {
  refreshControls();
}

void RunHeader::hideEvent(QHideEvent* /*event*/) {
  refreshControls();
}

}  // namespace calotype::ui
