#pragma once

#include <cstdint>
#include <string>

namespace calotype {

/// Progress on standard error: one line that is redrawn on a terminal, and an occasional line in a file or
/// pipe.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { finish(); }

  /// Shows "<label> [bar] done/total  <detail>". A total of 0 is unknown.
  void show(const std::string& label, int64_t done, int64_t total, const std::string& detail);
  /// Prints a line above the bar.
  void print(const std::string& line);
  /// Leaves the bar as it stands, and moves below it.
  void finish();

 private:
  std::string label_;
  std::string drawn_;
  double last_shown_ = 0;
};

}  // namespace calotype
