#include "core/base/tool.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/base/error.h"
#include "core/base/programs.h"
#include "core/base/text.h"

namespace calotype {

Tool::Tool(const std::vector<std::string>& command, const ToolStreams& streams) {
  const std::optional<fs::path> program = find_program(command.front());
  if (!program)
    throw InputError(cat("this needs the program ", command.front(), ", which is not installed."));
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const File nothing("/dev/null", O_RDWR);
  const auto or_nothing = [&](int descriptor) { return descriptor < 0 ? nothing.descriptor() : descriptor; };
  pid_ = ::fork();
  if (pid_ < 0) throw IoError("start", *program, errno);
  if (pid_ > 0) return;
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  ::dup2(or_nothing(streams.input), STDIN_FILENO);
  ::dup2(or_nothing(streams.output), STDOUT_FILENO);
  ::dup2(or_nothing(streams.errors), STDERR_FILENO);
  ::execv(program->c_str(), arguments.data());
  ::_exit(127);
}

Tool::~Tool() {
  if (pid_ > 0) ::kill(pid_, SIGTERM);
  wait();
}

int Tool::wait() {
  if (pid_ <= 0) return status_;
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(pid_, &status, 0));
  pid_ = 0;
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return status_;
}

Capture::Capture() : file_(File::adopt(::memfd_create("output", MFD_CLOEXEC), "a program's output")) {}

}  // namespace calotype
