#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/base/files.h"

namespace calotype {

/// The command that started this process, for as long as it is there to be told of bad input.
class Caller {
 public:
  /// This process is the command, and has its terminal to the end.
  static Caller in_foreground() { return Caller(true); }
  /// A scheduler started it.
  static Caller absent() { return Caller(false); }
  /// The command waits for a byte on `line`.
  static Caller waiting_on(File line);

  bool is_present() const { return is_present_; }
  bool waits() const { return line_.has_value(); }
  int descriptor() const { return line_->descriptor(); }
  /// Lets a waiting command return. What this process prints is appended to `output` from then on.
  void release(const fs::path& output);

 private:
  explicit Caller(bool is_present) : is_present_(is_present) {}

  bool is_present_;
  std::optional<File> line_;
};

/// Runs `body` in a new process that outlives the terminal, with stop signals held. Returns 0 once that
/// releases its caller, or else its exit status. The child shares the locks that this process holds.
int detach(const std::function<int(Caller&)>& body);

/// Appends standard output and standard error to a file, or drops them if it cannot be opened.
void send_output_to(const fs::path& file);
/// Lets the next program of this process inherit a descriptor. Returns its number.
std::string kept_across_exec(int descriptor);
/// The two ends of a private connection.
std::pair<File, File> connected_pair();

}  // namespace calotype
