#pragma once

#include <string>

#include "core/run/checkpoint_index.h"

// Pins and notes. They lie beside their checkpoint, whose manifest covers everything inside it.
namespace calotype {

/// Waits for a lock on the file, which lasts as long as the result stays open.
File take_turn(const fs::path& lock_file);

bool is_pinned(const CheckpointFolder& checkpoint);
/// False if the checkpoint has gone. After a pin that returned true, nothing removes it.
bool set_pinned(const CheckpointFolder& checkpoint, bool pinned);
/// The file alone, for a mirror that follows its host.
void write_pin(const CheckpointFolder& checkpoint, bool pinned);

std::string read_note(const CheckpointFolder& checkpoint);
/// An empty one is removed.
void write_note(const CheckpointFolder& checkpoint, const std::string& note);

/// Where `calotype eval` keeps its reports.
fs::path evaluations_of(const CheckpointFolder& checkpoint);
/// For a step whose weights have gone: the run may write it again, with others.
void remove_note_and_scores(const CheckpointFolder& checkpoint);

/// Renames it aside, and then removes it. False if it is pinned, and stays.
bool remove_unless_pinned(const CheckpointFolder& checkpoint);

}  // namespace calotype
