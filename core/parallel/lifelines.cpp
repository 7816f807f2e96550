#include "core/parallel/lifelines.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/run/stop_signals.h"

namespace calotype {
namespace {

constexpr std::chrono::milliseconds kBeat(100);
constexpr std::chrono::milliseconds kEchoWait(400);
constexpr double kNoticeSeconds = 2;    // that rank 0's main thread has to record the end itself
constexpr double kAsleepSeconds = 1.5;  // a beat this late means that this process was not running

}  // namespace

Lifelines::Lifelines(int64_t rank, std::map<int64_t, LineSocket> lines, const std::vector<std::string>& hosts,
                     double timeout, LastWords last_words)
    : rank_(rank), lines_(std::move(lines)), timeout_(timeout), last_words_(std::move(last_words)) {
  for (const std::string& host : hosts) signs_.push_back({host});
  if (rank != 0) signs_.resize(1);
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

Verdict Lifelines::conclude(const Verdict& own) {
  std::unique_lock lock(mutex_);
  is_concluding_ = true;
  if (own.exit_status != kExitDone && !own.is_final)
    changed_.wait_for(lock, kEchoWait, [&] { return verdict_.has_value(); });
  settle(own);
  // To close a line before the other end has answered could lose what it still carries.
  changed_.wait_for(lock, std::chrono::seconds(2), [&] {
    return std::ranges::all_of(
        lines_, [&](const auto& line) { return !line.second.is_open() || answered_.contains(line.first); });
  });
  return verdict_.value_or(own);
}

void Lifelines::settle(const Verdict& verdict) {
  if (verdict_) return;
  verdict_ = verdict;
  settled_at_ = clock_.seconds();
  for (auto& [rank, line] : lines_) line.send(to_json_text({{"verdict", verdict}}));
}

void Lifelines::hear(int64_t rank, const Json& message) {
  RankSigns& signs = signs_[rank];
  signs.heard_at = clock_.seconds();
  if (message.contains("verdict")) {
    settle(message["verdict"]);
    answered_.insert(rank);
    return;
  }
  if (message["busy"] == true || message["collectives"] != signs.collectives) signs.moved_at = signs.heard_at;
  signs.collectives = message["collectives"];
  if (rank_ == 0 && message["stop"] == true && !stop_was_signalled()) ::kill(::getpid(), SIGTERM);
}

void Lifelines::speak() {
  const Json own = {
      {"collectives", collectives_.load()}, {"busy", busy_ > 0}, {"stop", stop_was_signalled()}};
  if (rank_ == 0) hear(0, own);
  for (auto& [rank, line] : lines_) line.send(to_json_text(own));
}

void Lifelines::watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (double last_beat = 0; !stop.stop_requested();
       changed_.wait_for(lock, stop, kBeat, [] { return false; })) {
    const double now = clock_.seconds();
    // When a whole job is suspended and continued, nobody has been late.
    if (const double gap = now - std::exchange(last_beat, now); gap > kAsleepSeconds) {
      for (RankSigns& signs : signs_) {
        signs.heard_at += gap;
        signs.moved_at += gap;
      }
    }
    for (auto& [rank, line] : lines_) {
      while (const auto text = line.receive()) hear(rank, Json::parse(*text));
      signs_[rank].is_connected = line.is_open();
    }
    if (!verdict_) speak();
    if (const auto lost = find_lost_rank(signs_, now, timeout_)) settle(*lost);
    changed_.notify_all();
    if (verdict_ && !is_concluding_ && (rank_ != 0 || now - settled_at_ > kNoticeSeconds))
      last_words_(*verdict_);
  }
}

}  // namespace calotype
