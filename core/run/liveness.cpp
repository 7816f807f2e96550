#include "core/run/liveness.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr std::array<std::string_view, 7> kStateNames = {"queued",  "running", "paused", "finished",
                                                         "stopped", "failed",  "lost"};
constexpr size_t kHeartbeatBytes = 4096;

/// A lock of the open file description: it survives exec, and can be queried without being taken.
struct flock whole_file_lock() {
  struct flock lock{};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

Json optional_number(const std::optional<double>& value) {
  return value ? Json(*value) : Json();
}

std::optional<double> number_at(const Json& json, const char* key) {
  return json.at(key).is_number() ? std::optional(json.at(key).get<double>()) : std::nullopt;
}

/// The checksum exposes a read that overlapped a write.
std::string heartbeat_text(const Heartbeat& beat) {
  const Json json = {{"state", state_name(beat.state)},
                     {"reason", beat.reason},
                     {"name", beat.name.substr(0, 200)},
                     {"device", beat.device},
                     {"host", beat.host},
                     {"pid", beat.pid},
                     {"attempt", beat.attempt},
                     {"step", beat.step},
                     {"total_steps", beat.total_steps},
                     {"loss", optional_number(beat.loss)},
                     {"seconds_per_step", optional_number(beat.seconds_per_step)},
                     {"time", beat.time}};
  const std::string body = to_json_text(json);
  return cat(R"({"beat":)", body, R"(,"xxh3":")", to_hex(hash_bytes(body)), "\"}");
}

std::optional<Heartbeat> parse_heartbeat(const std::string& text) {
  try {
    const Json file = parse_json(text, "heartbeat");
    const Json& json = file.at("beat");
    const auto* state = std::ranges::find(kStateNames, json.at("state").get<std::string>());
    if (file.at("xxh3") != to_hex(hash_bytes(to_json_text(json))) || state == kStateNames.end())
      return std::nullopt;
    return Heartbeat{.state = static_cast<RunState>(state - kStateNames.begin()),
                     .reason = json.at("reason"),
                     .name = json.at("name"),
                     .device = json.at("device"),
                     .host = json.at("host"),
                     .pid = json.at("pid"),
                     .attempt = json.at("attempt"),
                     .step = json.at("step"),
                     .total_steps = json.at("total_steps"),
                     .loss = number_at(json, "loss"),
                     .seconds_per_step = number_at(json, "seconds_per_step"),
                     .time = json.at("time")};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string state_name(RunState state) {
  return std::string(kStateNames.at(static_cast<size_t>(state)));
}

RunLock RunLock::acquire(const RunFolder& run) {
  File file(run.lock_file(), O_RDWR | O_CREAT);
  // A trainer that was just killed keeps its lock for as long as the system takes to tear it down.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
  for (struct flock lock = whole_file_lock(); ::fcntl(file.descriptor(), F_OFD_SETLK, &lock) != 0;) {
    if (errno != EAGAIN && errno != EACCES) throw IoError("lock", run.lock_file(), errno);
    if (std::chrono::steady_clock::now() > deadline) {
      const auto beat = HeartbeatFile::read(run);
      throw InputError(cat(run.path().string(), " is already being trained",
                           beat ? cat(" by process ", beat->pid, " on ", beat->host) : "",
                           ". End that with `calotype stop`, or choose another folder with --run."));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return RunLock(std::move(file));
}

RunLock RunLock::inherit(const RunFolder& run, int descriptor) {
  return RunLock(File::adopt(descriptor, run.lock_file()));
}

bool RunLock::is_held(const RunFolder& run) {
  try {
    const File file(run.lock_file(), O_RDONLY);
    struct flock lock = whole_file_lock();
    return ::fcntl(file.descriptor(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  } catch (const IoError&) {
    return false;
  }
}

std::optional<double> Heartbeat::seconds_left() const {
  if (!seconds_per_step || !is_alive(state)) return std::nullopt;
  return *seconds_per_step * static_cast<double>(std::max<int64_t>(total_steps - step, 0));
}

HeartbeatFile::HeartbeatFile(const RunFolder& run) : file_(run.heartbeat_file(), O_WRONLY | O_CREAT) {}

void HeartbeatFile::write(const Heartbeat& beat, bool sync) {
  std::string text = heartbeat_text(beat);
  for (Heartbeat shorter = beat; text.size() >= kHeartbeatBytes && !shorter.reason.empty();) {
    shorter.reason.resize(shorter.reason.size() / 2);
    text = heartbeat_text(shorter);
  }
  text.resize(kHeartbeatBytes - 1, ' ');
  try {
    file_.write_at(0, text + '\n');
    if (sync) file_.sync();
  } catch (const IoError&) {
    return;
  }
}

std::optional<Heartbeat> HeartbeatFile::read(const RunFolder& run) {
  for (int tries = 0; tries < 3; ++tries) {
    try {
      if (auto beat = parse_heartbeat(read_file(run.heartbeat_file(), kHeartbeatBytes))) return beat;
    } catch (const IoError&) {
      break;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return std::nullopt;
}

}  // namespace calotype
