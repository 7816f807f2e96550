#include "ui/wizard/draft_check.h"

namespace calotype::ui {
namespace {

constexpr int kTypingPauseMilliseconds = 400;
constexpr double kEnoughHeldOut = 200;  // more would only slow every validation
constexpr double kQuicklyLoadedBytes = 5e8;

bool isQuickToMeasure(const Json& report) {
  return report.at("downloads").empty() && report.at("ranks") == 1 && report.at("cache_bytes") == 0 &&
         report.at("memory_bytes") < kQuicklyLoadedBytes;
}

}  // namespace

DraftCheck::DraftCheck(QObject* parent) : QObject(parent) {
  pause_.setSingleShot(true);
  pause_.setInterval(kTypingPauseMilliseconds);
  connect(&pause_, &QTimer::timeout, this, &DraftCheck::checkAgain);
}

DraftCheck::~DraftCheck() {
  command_.cancel();
}

void DraftCheck::follow(const DraftChoices& choices, const QStringList& options, bool isHere) {
  DraftChoices renamed = asked_;
  renamed.name = choices.name;
  const bool isSameRun =
      state_ != State::Idle && renamed == choices && options == options_ && isHere == isHere_;
  if (isSameRun && asked_.name == choices.name) return;
  asked_ = choices;
  if (isSameRun && draft_) {  // reading all the data again would tell nothing new
    choices_.name = choices.name;
    begin(Task::Rename);
    return;
  }
  drop();
  choices_ = choices;
  options_ = options;
  isHere_ = isHere;
  draft_.reset();
  pause_.start();
  setState(State::Checking);
}

void DraftCheck::clear() {
  drop();
  draft_.reset();
  setState(State::Idle);
}

void DraftCheck::applySavings() {
  for (const Json& setting : report_.at("proposal").at("settings"))
    choices_.savings << toQt(setting.get<std::string>());
  checkAgain();
}

void DraftCheck::cancel() {
  if (state_ != State::Checking && state_ != State::Measuring) return;
  drop();
  setState(state_ == State::Measuring ? State::Answered : State::Cancelled);
}

void DraftCheck::drop() {
  ++writings_;
  pause_.stop();
  command_.cancel();
}

void DraftCheck::begin(Task task) {
  if (task == Task::Measure) {
    command_.cancel();
    setState(State::Measuring);
    if (draft_) ask(task);
    return;
  }
  if (task != Task::Rename) drop();
  const int writing = ++writings_;
  draft_.reset();
  task == Task::Rename ? setState(state_, message_) : setState(State::Checking);
  inBackground(
      this, [choices = choices_] { return writeRunDraft(choices); },
      [this, task, writing](const RunDraft& draft) {
        if (writing != writings_) return;
        draft_ = draft;
        if (task != Task::Rename) ask(task);
        if (state_ == State::Measuring && !command_.isRunning()) ask(Task::Measure);
        emit changed();
      },
      [this, writing](const QString& message) {
        if (writing == writings_) fail(Task::Look, message);
      });
}

void DraftCheck::ask(Task task) {
  QStringList words = QStringList{"check", toQt(draft_->file)} + options_;
  if (task != Task::Download) words << "--no-download";
  if (task == Task::Measure) words << "--time";
  command_ = askCalotype(
                 this, words, [this, task](const Json& report) { accept(task, report); },
                 [this, task](const QString& message) { fail(task, message); },
                 [this](const QString& line) {
                   if (!line.startsWith("error: ")) setState(state_, line.simplified());
                 })
                 .disposable();
}

void DraftCheck::accept(Task task, const Json& report) {
  report_ = report;
  if (task != Task::Measure && report.at("validation") > 2 * kEnoughHeldOut) {
    const double share = roughly(kEnoughHeldOut / report.at("samples").get<double>());
    if (std::exchange(choices_.heldOutShare, share) != share) {
      checkAgain();
      return;
    }
  }
  task != Task::Measure && isHere_ && isQuickToMeasure(report) ? measure() : setState(State::Answered);
}

void DraftCheck::fail(Task task, const QString& message) {
  setState(task == Task::Measure ? State::Answered : State::Failed, aboutDraft(message));
}

void DraftCheck::setState(State state, const QString& message) {
  state_ = state;
  message_ = message;
  emit changed();
}

}  // namespace calotype::ui
