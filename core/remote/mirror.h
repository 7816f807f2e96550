#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/remote/session.h"
#include "core/run/checkpoint_index.h"
#include "core/run/mirror_link.h"

// Keeping a mirror (core/run/mirror_link.h) like its run. Any number of processes may do so at once, and any
// may be killed: what a mirror holds is always the beginning of the run's own files.
namespace calotype {

/// Makes `mirror`, a new or empty folder, stand for the run at `path` on the first of `hosts`.
void create_mirror(const RunFolder& mirror, const std::vector<std::string>& hosts, const std::string& path,
                   const std::string& name);
void set_mirror_hosts(const RunFolder& mirror, const std::vector<std::string>& hosts);
std::optional<RunFolder> find_mirror(const std::string& host, const std::string& path);
/// The mirror of a run that was started on the host itself, made if there is none.
RunFolder mirror_of(Session& session, const std::string& typed);

/// The profile of the host that has the run folder.
Host host_of(const RunFolder& mirror);

/// Copies the status, the list of checkpoints, and the next megabyte of events with their previews. Returns
/// whether that was all.
bool advance_mirror(Session& session, const RunFolder& mirror);
void catch_up(Session& session, const RunFolder& mirror);
/// The same for after a command that has succeeded: a failure is only noted.
void refresh_mirror(Session& session, const RunFolder& mirror);
/// Records why the mirror may be out of date, until it next advances.
void note_problem(const RunFolder& mirror, const std::string& problem);

/// Runs `work` over a connection to the mirror's host. If that breaks, the mirror is told too.
int with_host_of(const RunFolder& mirror, const std::function<int(Session&)>& work);

/// Copies a checkpoint into the mirror, where it appears once its checksums hold. A copy that was cut off
/// goes on where it ended.
CheckpointFolder fetch_checkpoint(Session& session, const RunFolder& mirror, int64_t step,
                                  const ReportBytes& report);

}  // namespace calotype
