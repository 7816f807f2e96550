#pragma once

// Ctrl+C, SIGTERM, SIGUSR1 (a scheduler's warning) and a closed terminal ask a trainer to save and stop.
namespace calotype {

/// Keeps these signals waiting, across exec, until the worker is ready for them.
void hold_stop_signals();

/// From now on they only set a flag. Ctrl+C again, two seconds or more later, ends the process without
/// saving.
void catch_stop_signals();

bool stop_was_signalled();

}  // namespace calotype
