#include "core/run/stop_signals.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <ctime>

namespace calotype {
namespace {

constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
// One key press can arrive twice, from the terminal and from a wrapper that forwards it.
constexpr int64_t kEchoMilliseconds = 2000;

std::atomic<int64_t> first_signal_milliseconds = 0;

void note_stop_signal(int number) {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  int64_t first = 0;
  if (first_signal_milliseconds.compare_exchange_strong(first, milliseconds)) return;
  if (number == SIGINT && milliseconds - first > kEchoMilliseconds) ::_exit(128 + SIGINT);
}

void mask_stop_signals(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : kStopSignals) sigaddset(&signals, number);
  ::pthread_sigmask(how, &signals, nullptr);
}

}  // namespace

void hold_stop_signals() {
  mask_stop_signals(SIG_BLOCK);
}

void catch_stop_signals() {
  for (const int number : kStopSignals) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;  // nohup
    action.sa_handler = note_stop_signal;
    action.sa_flags = SA_RESTART;
    ::sigaction(number, &action, nullptr);
  }
  // A reader that went away, or a limit on file size, must be an error to handle and not the end.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  mask_stop_signals(SIG_UNBLOCK);
}

bool stop_was_signalled() {
  return first_signal_milliseconds != 0;
}

}  // namespace calotype
