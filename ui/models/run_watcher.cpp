#include "ui/models/run_watcher.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/base/error.h"
#include "core/curves/history_reader.h"
#include "ui/models/commands.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr int64_t kReadingsBetweenDraws = 25;
constexpr uint64_t kEventBatchBytes = 1 << 18;  // stays in a core's cache while it is scanned
constexpr int kRunPollMilliseconds = 100;
constexpr uint64_t kLogBytesShown = 200'000;

}  // namespace

struct RunWatcher::News {
  RunStatus status;
  std::vector<EventBatch> batches;
  bool isCaughtUp = true;
  QString log;
  bool startsAgain = false;
  bool isToShow = true;
};

class RunWatcher::Reader {
 public:
  explicit Reader(const fs::path& run) : run_(run), events_(run_.events_file(), kEventBatchBytes) {}

  News read() {
    News news{.status = read_status(run_)};  // first, so that a run seen to have ended has all its events
    news.startsAgain = eventsWereReplaced();
    news.batches = events_.read_more();
    news.isCaughtUp = events_.is_caught_up();
    // Drawing holds up the reading, so a long run is shown only now and then until it is all in.
    news.isToShow = news.isCaughtUp || readings_++ % kReadingsBetweenDraws == 0;
    news.log = toQt(readLog());
    return news;
  }

 private:
  /// A mirror's are, when its host has lost an end that was here already.
  bool eventsWereReplaced() {
    if (!eventsFile_ && fs::exists(run_.events_file())) eventsFile_.emplace(run_.events_file(), O_RDONLY);
    struct stat facts{};
    return eventsFile_ && ::fstat(eventsFile_->descriptor(), &facts) == 0 && facts.st_nlink == 0;
  }

  /// The whole lines added since the last call; of a great many, the last.
  std::string readLog() {
    try {
      const File file(run_.log_file(), O_RDONLY);
      const uint64_t size = file.size();
      if (size <= logOffset_) return {};
      const bool skips = size - logOffset_ > kLogBytesShown;
      if (skips) logOffset_ = size - kLogBytesShown;
      std::string lines = file.read_at(logOffset_, size - logOffset_);
      lines.resize(lines.rfind('\n') + 1);
      logOffset_ += lines.size();
      return skips ? lines.substr(lines.find('\n') + 1) : lines;
    } catch (const IoError&) {
      return {};  // nothing has been logged yet
    }
  }

  RunFolder run_;
  HistoryReader events_;
  std::optional<File> eventsFile_;
  uint64_t logOffset_ = 0;
  int64_t readings_ = 0;
};

RunWatcher::RunWatcher(QObject* parent) : QObject(parent) {
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &RunWatcher::poll);
}

void RunWatcher::watch(const fs::path& run) {
  timer_.stop();
  run_ = run;
  reader_ = std::make_shared<Reader>(run);
  status_.reset();
  history_ = {};
  caughtUp_ = false;
  pending_.clear();
  emit restarted();
  poll();
}

void RunWatcher::setPaused(bool isPaused) {
  isPaused_ = isPaused;
  if (!isPaused && std::exchange(owesPoll_, false)) poll();
}

void RunWatcher::poll() {
  owesPoll_ = isPaused_;
  if (isPaused_) return;
  const auto finish = [this, reader = reader_](News news) {
    if (reader == reader_) apply(std::move(news));
  };
  inBackground(
      this, [reader = reader_] { return reader->read(); }, finish,
      [finish, run = run_](const QString& message) {
        finish(
            {.status = {{.state = RunState::Failed, .reason = message.toStdString(), .name = run.filename()},
                        run}});
      });
}

void RunWatcher::apply(News news) {
  if (news.startsAgain) return watch(run_);
  news.isCaughtUp ? timer_.start(kRunPollMilliseconds) : poll();  // which reads on while these are taken in
  const bool historyMoved = !news.batches.empty() || caughtUp_ != news.isCaughtUp;
  const bool statusMoved = !status_ || status_->to_json() != news.status.to_json();
  for (const EventBatch& batch : news.batches) history_.add(batch);
  caughtUp_ = news.isCaughtUp;
  status_ = std::move(news.status);
  if (historyMoved && news.isToShow) emit historyChanged();
  if (statusMoved) emit statusChanged();
  if (!news.log.isEmpty()) emit logExtended(news.log);
}

void RunWatcher::command(const QString& verb, const QStringList& options) {
  pending_ << verb;
  emit statusChanged();
  const auto settle = [this, verb, reader = reader_] {
    if (reader != reader_) return false;
    pending_.removeOne(verb);
    emit statusChanged();
    return true;
  };
  runCalotype(
      this, QStringList{verb, toQt(run_)} + options,
      [this, verb, settle](const QString&) {
        if (settle()) emit commandApplied(verb);
      },
      [this, verb, settle, name = toQt(run_.filename())](const QString& message) {
        // A refusal is told even when another run is being watched by now.
        emit commandFailed(verb, settle() ? message : name + ": " + message);
      });
}

}  // namespace calotype::ui
