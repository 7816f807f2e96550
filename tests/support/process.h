#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/json.h"

namespace calotype::test {

struct Outcome {
  int status = 0;  ///< the exit status, or 128 + the signal
  std::string out;
  std::string err;

  Json json() const { return parse_json(out, "standard output"); }
};

/// A real child process. It is killed if the test ends first.
class Process {
 public:
  explicit Process(const std::vector<std::string>& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void signal(int number) const;
  Outcome wait();

 private:
  File out_;
  File err_;
  pid_t pid_ = 0;
};

/// The command line of the `calotype` that was built beside the tests.
std::vector<std::string> calotype_command(std::vector<std::string> arguments);
Outcome run_calotype(std::vector<std::string> arguments);

/// Polls until the condition holds. The limit only ends a hang: no test depends on speed.
bool eventually(const std::function<bool()>& condition, double limit_seconds = 180);

}  // namespace calotype::test
