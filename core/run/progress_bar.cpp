#include "core/run/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "core/base/paths.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr double kTerminalInterval = 0.1;
constexpr double kFileInterval = 10;
constexpr const char* kClearLine = "\r\x1b[K";

/// 0 if standard error cannot redraw a line.
int terminal_columns() {
  if (::isatty(STDERR_FILENO) == 0 || environment("TERM") == "dumb") return 0;
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void ProgressBar::show(const std::string& label, int64_t done, int64_t total, const std::string& detail) {
  const int columns = terminal_columns();
  const double now = unix_time();
  const bool is_news = std::exchange(label_, label) != label || (total > 0 && done >= total);
  if (!is_news && now - last_shown_ < (columns > 0 ? kTerminalInterval : kFileInterval)) return;
  last_shown_ = now;
  const std::string figures =
      cat(format_count(done), total > 0 ? "/" + format_count(total) : "", "  ", detail);
  if (columns == 0) {
    print(cat(label, " ", figures));
    return;
  }
  const int64_t cells = std::min<int64_t>(columns - std::ssize(label) - std::ssize(figures) - 3, 30);
  if (total == 0) {
    drawn_ = cat(label, " ", figures).substr(0, columns - 1);
  } else if (cells < 5) {
    drawn_ = figures.substr(0, columns - 1);
  } else {
    drawn_ = label + " ";
    for (int64_t cell = 0; cell < cells; ++cell) drawn_ += (cell + 1) * total <= done * cells ? "█" : "░";
    drawn_ += " " + figures;
  }
  std::fputs((kClearLine + drawn_).c_str(), stderr);
}

void ProgressBar::print(const std::string& line) {
  std::fputs(cat(drawn_.empty() ? "" : kClearLine, line, "\n", drawn_).c_str(), stderr);
}

void ProgressBar::finish() {
  if (!drawn_.empty()) std::fputs("\n", stderr);
  drawn_.clear();
}

}  // namespace calotype
