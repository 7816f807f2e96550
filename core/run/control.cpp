#include "core/run/control.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <thread>

#include "core/base/text.h"
#include "core/run/liveness.h"

namespace calotype {
namespace {

constexpr std::array<std::string_view, 6> kControlExtensions = {".pause",   ".resume", ".stop",
                                                                ".abandon", ".save",   ".preview"};

fs::path answer_file(fs::path request, bool applied) {
  return request += applied ? ".applied" : ".refused";
}

}  // namespace

std::string ControlRequest::text() const {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

void ControlRequest::answer(bool applied, const std::string& reply) const {
  if (!reply.empty()) std::ofstream(file) << reply;  // on a full disk the answer goes without it
  std::error_code code;
  fs::rename(file, answer_file(file, applied), code);
  if (code) fs::remove(file, code);  // or it would be obeyed again
}

std::vector<ControlRequest> pending_controls(const RunFolder& run) {
  std::vector<ControlRequest> requests;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(run.controls(), absent)) {
    const auto* known = std::ranges::find(kControlExtensions, entry.path().extension().string());
    if (known == kControlExtensions.end()) continue;
    requests.push_back({static_cast<Control>(known - kControlExtensions.begin()), entry.path()});
  }
  std::ranges::sort(requests, {}, &ControlRequest::file);
  return requests;
}

void clear_controls(const RunFolder& run) {
  create_folders(run.controls());
  for (const auto& entry : fs::directory_iterator(run.controls())) {
    std::error_code gone;
    fs::remove(entry.path(), gone);
  }
}

ControlOutcome send_control(const RunFolder& run, Control control) {
  return send_control(run, control, "").outcome;
}

ControlReply send_control(const RunFolder& run, Control control, const std::string& text) {
  if (!RunLock::is_held(run)) return {ControlOutcome::NotRunning};
  const fs::path request =
      run.controls() / cat(zero_padded(static_cast<int64_t>(unix_time() * 1e6), 18), "-", ::getpid(),
                           kControlExtensions.at(static_cast<size_t>(control)));
  while (true) {
    // Looked at in this order, so that an answer given just before the trainer ends is not missed.
    const bool is_running = RunLock::is_held(run);
    const bool is_pending = fs::exists(request);
    for (const bool applied : {true, false}) {
      const ControlRequest answer = {control, answer_file(request, applied)};
      if (!fs::exists(answer.file)) continue;
      ControlReply reply = {applied ? ControlOutcome::Applied : ControlOutcome::Refused, answer.text()};
      fs::remove(answer.file);
      return reply;
    }
    if (!is_running) {
      fs::remove(request);
      return {ControlOutcome::NotRunning};
    }
    if (!is_pending) {  // not asked yet, or cleared by a trainer that was just starting
      create_folders(run.controls());
      text.empty() ? write_file(request, "") : write_file_atomically(request, text);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(15));
  }
}

}  // namespace calotype
