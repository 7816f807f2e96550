#include "core/launch/detach.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <iostream>

#include "core/base/console.h"
#include "core/base/text.h"
#include "core/run/stop_signals.h"

namespace calotype {

Caller Caller::waiting_on(File line) {
  Caller caller(true);
  caller.line_ = std::move(line);
  return caller;
}

void Caller::release(const fs::path& output) {
  if (!line_) return;
  send_output_to(output);
  ::send(line_->descriptor(), "!", 1, MSG_NOSIGNAL);  // it may have been interrupted, which is no harm
  line_.reset();
  is_present_ = false;
}

int detach(const std::function<int(Caller&)>& body) {
  auto [own_end, far_end] = connected_pair();
  std::optional<Caller> caller = Caller::waiting_on(std::move(far_end));
  std::cout.flush();
  const pid_t child = ::fork();
  if (child < 0) throw IoError("start", "a trainer", errno);
  if (child == 0) {
    ::setsid();
    hold_stop_signals();
    ::_exit(run_command(false, [&] {
      const File nothing("/dev/null", O_RDWR);
      ::dup2(nothing.descriptor(), STDIN_FILENO);
      ::dup2(nothing.descriptor(), STDOUT_FILENO);
      return body(*caller);
    }));
  }
  caller.reset();
  char byte = 0;
  if (TEMP_FAILURE_RETRY(::read(own_end.descriptor(), &byte, 1)) == 1) return kExitDone;
  int status = 0;
  ::waitpid(child, &status, 0);
  if (WIFSIGNALED(status))
    throw std::runtime_error(cat("The trainer was ended by signal ", WTERMSIG(status), " as it started."));
  return WEXITSTATUS(status);
}

void send_output_to(const fs::path& file) {
  std::optional<File> output;
  try {
    output.emplace(file, O_WRONLY | O_CREAT | O_APPEND);
  } catch (const IoError&) {
    output.emplace("/dev/null", O_WRONLY);
  }
  ::dup2(output->descriptor(), STDOUT_FILENO);
  ::dup2(output->descriptor(), STDERR_FILENO);
}

std::string kept_across_exec(int descriptor) {
  ::fcntl(descriptor, F_SETFD, 0);
  return std::to_string(descriptor);
}

std::pair<File, File> connected_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw IoError("connect to", "a new process", errno);
  return {File::adopt(ends[0], "a connection"), File::adopt(ends[1], "a connection")};
}

}  // namespace calotype
