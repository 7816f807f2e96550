#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "core/base/files.h"

namespace calotype {

/// Descriptors for a program's standard streams; -1 is /dev/null.
struct ToolStreams {
  int input = -1;
  int output = -1;
  int errors = -1;
};

/// Another program, found on the PATH and run without a shell. It has no terminal, so it can never ask for a
/// password. It is ended when this object goes, or the thread that started it.
class Tool {
 public:
  /// Throws InputError if the program is not installed.
  Tool(const std::vector<std::string>& command, const ToolStreams& streams);
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;
  ~Tool();

  /// The exit status, or 128 + the signal.
  int wait();

 private:
  pid_t pid_ = 0;
  int status_ = 0;
};

/// Collects what a program writes. Unlike a pipe it never fills, and nobody waits for the daemons that
/// inherit it.
class Capture {
 public:
  Capture();

  int descriptor() const { return file_.descriptor(); }
  std::string text() const { return file_.read_at(0, file_.size()); }

 private:
  File file_;
};

}  // namespace calotype
