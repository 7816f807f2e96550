#include "core/run/checkpoint_marks.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/error.h"

namespace calotype {
namespace {

fs::path beside(const CheckpointFolder& checkpoint, const char* ending) {
  return checkpoint.path().string() + ending;
}

/// Pinning and removing take turns, so that neither falls between the other's look and its deed.
File take_turn_with(const CheckpointFolder& checkpoint) {
  return take_turn(checkpoint.path().parent_path().parent_path() / ".checkpoints.lock");
}

}  // namespace

File take_turn(const fs::path& lock_file) {
  File file(lock_file, O_RDWR | O_CREAT);
  if (TEMP_FAILURE_RETRY(::flock(file.descriptor(), LOCK_EX)) != 0) throw IoError("lock", lock_file, errno);
  return file;
}

bool is_pinned(const CheckpointFolder& checkpoint) {
  return fs::exists(beside(checkpoint, ".pin"));
}

bool set_pinned(const CheckpointFolder& checkpoint, bool pinned) {
  const File turn = take_turn_with(checkpoint);
  if (!fs::is_directory(checkpoint.path())) return false;
  write_pin(checkpoint, pinned);
  return true;
}

void write_pin(const CheckpointFolder& checkpoint, bool pinned) {
  if (pinned) {
    File::create(beside(checkpoint, ".pin")).sync();
  } else {
    fs::remove(beside(checkpoint, ".pin"));
  }
}

std::string read_note(const CheckpointFolder& checkpoint) {
  const fs::path file = beside(checkpoint, ".note");
  return fs::exists(file) ? read_file(file) : "";
}

void write_note(const CheckpointFolder& checkpoint, const std::string& note) {
  if (note.empty()) {
    fs::remove(beside(checkpoint, ".note"));
  } else {
    write_file_atomically(beside(checkpoint, ".note"), note);
  }
}

fs::path evaluations_of(const CheckpointFolder& checkpoint) {
  return beside(checkpoint, ".eval");
}

void remove_note_and_scores(const CheckpointFolder& checkpoint) {
  write_note(checkpoint, "");
  fs::remove_all(evaluations_of(checkpoint));
}

bool remove_unless_pinned(const CheckpointFolder& checkpoint) {
  const fs::path aside = staging_path(checkpoint.path());
  {
    const File turn = take_turn_with(checkpoint);
    if (is_pinned(checkpoint)) return false;
    if (::rename(checkpoint.path().c_str(), aside.c_str()) != 0 && errno != ENOENT)
      throw IoError("remove", checkpoint.path(), errno);
  }
  std::error_code ignored;  // the run's next attempt removes what is left
  fs::remove_all(aside, ignored);
  return true;
}

}  // namespace calotype
