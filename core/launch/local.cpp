#include "core/launch/local.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/config/loader.h"
#include "core/run/control.h"
#include "core/run/stop_signals.h"

namespace calotype {
namespace {

void redirect(int descriptor, const File& file) {
  ::dup2(file.descriptor(), descriptor);
}

std::string kept_across_exec(int descriptor) {
  ::fcntl(descriptor, F_SETFD, 0);
  return std::to_string(descriptor);
}

/// A launch that was killed before it wrote run.json may have left its lock and a half-written file.
void check_folder_is_free(const RunFolder& run) {
  if (!fs::exists(run.path())) return;
  if (!fs::is_directory(run.path()))
    throw InputError(run.path().string() + " is a file. Give --run a folder.");
  for (const auto& entry : fs::directory_iterator(run.path())) {
    const fs::path& path = entry.path();
    if (path == run.lock_file() || is_staging_path(path) || path.filename() == "lost+found" || run.is_run())
      continue;
    throw InputError(cat(run.path().string(), " is not a run folder, and already holds ",
                         printable(path.filename().string()), ". Give --run a new or empty folder."));
  }
}

Launched start_detached(WorkerRequest request, const RunFolder& run) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw IoError("start a trainer for", run.path(), errno);
  const File ready = File::adopt(ends[0], "pipe");
  std::optional<File> worker_end = File::adopt(ends[1], "pipe");
  const pid_t worker = ::fork();
  if (worker < 0) throw IoError("start a trainer for", run.path(), errno);
  if (worker == 0) {
    ::setsid();
    hold_stop_signals();
    const File nothing("/dev/null", O_RDWR);
    redirect(STDIN_FILENO, nothing);
    redirect(STDOUT_FILENO, nothing);
    request.add("ready", kept_across_exec(ends[1])).become_worker();
  }
  worker_end.reset();
  char byte = 0;
  if (TEMP_FAILURE_RETRY(::read(ready.descriptor(), &byte, 1)) == 1) return {kExitDone, run.path()};
  int status = 0;
  ::waitpid(worker, &status, 0);
  if (WIFSIGNALED(status))
    throw std::runtime_error(cat("The trainer was ended by signal ", WTERMSIG(status), " as it started."));
  return {WEXITSTATUS(status), run.path()};
}

}  // namespace

Launched launch_training(const LaunchOptions& options, const Catalog& catalog) {
  const Settings settings = load_config(options.config, options.overrides, catalog);
  const bool is_resumed = options.run && !steps_in(RunFolder(*options.run).checkpoints()).empty();
  std::vector<Problem> missing = missing_paths(settings);
  // A run with a checkpoint no longer needs the weights that it started from.
  if (is_resumed) std::erase_if(missing, [](const Problem& problem) { return problem.key == "model.path"; });
  throw_problems(missing);
  if (options.run) check_outside_dataset(settings, *options.run, "--run");

  if (!options.detach) hold_stop_signals();
  WorkerRequest request("train");
  try {
    if (!options.run || !fs::exists(*options.run)) request.add("made_folder", "");
    const RunFolder run(options.run ? *options.run : new_run_path(settings.get("train.name")));
    check_folder_is_free(run);
    create_folders(run.path());
    const RunLock lock = RunLock::acquire(run);
    if (run.is_run()) {
      run.identity();  // refuses a later format
    } else {
      run.write_identity();
      request.add("made_run", "");
    }
    if (!fs::exists(run.config_file())) write_file_atomically(run.config_file(), settings.to_yaml());
    clear_controls(run);
    remember_run(run);
    request.add("run", run.path()).add("config", options.config).add_all("set", options.overrides);
    request.add("lock", kept_across_exec(lock.descriptor()));
    if (options.detach) return start_detached(request, run);
    request.become_worker();
  } catch (const IoError& error) {
    throw InputError(cat(error.what(), ". ",
                         means_no_room(error.code()) ? "Free some space there, or choose" : "Choose",
                         " another folder with --run."));
  }
}

TrainingHandover::TrainingHandover(const WorkerRequest& request)
    : request_(request),
      run_(request.get("run")),
      lock_(RunLock::inherit(run_, std::stoi(request.get("lock")))) {}

void TrainingHandover::confirm_start() {
  if (!request_.has("ready")) return;
  redirect(STDERR_FILENO, File("/dev/null", O_WRONLY));
  // The launcher may have been interrupted meanwhile, which does not concern the run.
  const File ready = File::adopt(std::stoi(request_.get("ready")), "pipe");
  [[maybe_unused]] const ssize_t sent = ::write(ready.descriptor(), "!", 1);
}

void TrainingHandover::discard_if_new() const {
  if (!request_.has("made_run")) return;
  std::error_code ignored;
  for (const fs::path& path :
       {run_.identity_file(), run_.config_file(), run_.heartbeat_file(), run_.controls(), run_.lock_file()}) {
    fs::remove_all(path, ignored);
  }
  if (request_.has("made_folder")) fs::remove(run_.path(), ignored);
}

}  // namespace calotype
