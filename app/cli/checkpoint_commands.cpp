// `calotype checkpoints`, and its commands. For a mirror, each acts on the host and on the copy here.
#include <iostream>

#include "app/cli/chosen_checkpoints.h"
#include "app/cli/commands.h"
#include "core/base/console.h"
#include "core/base/text.h"
#include "core/checkpoints/branch.h"
#include "core/checkpoints/deletion.h"
#include "core/checkpoints/fork.h"
#include "core/checkpoints/listing.h"
#include "core/families/catalog.h"
#include "core/remote/mirror.h"
#include "core/remote/remote_launch.h"
#include "core/run/checkpoint_marks.h"

namespace calotype {
namespace {

constexpr size_t kLongestNote = 10'000;

std::vector<std::string> checkpoint_row(const RunStatus& run, const CheckpointRecord& record) {
  const auto figure = [](double value, int decimals, bool is_best) {
    return format_fixed(value, decimals) + (is_best ? " *" : "");
  };
  const std::string host = record.is_on_host ? run.remote->hosts.front() : "";
  return {run.name,
          format_count(record.step),
          format_bytes(static_cast<double>(record.bytes)),
          record.problem.empty() ? join(record.roles, ", ") : "damaged",
          record.validation_loss ? figure(*record.validation_loss, 4, record.has_best_validation) : "",
          record.scores.empty() ? "" : figure(record.scores[0].frechet_distance, 2, record.has_best_score),
          !record.is_here ? host
          : host.empty()  ? "here"
                          : "here, " + host,
          record.is_pinned ? "pinned" : "",
          record.note};
}

int list_checkpoints_command(const Command& command) {
  Json list = Json::array();
  Table table = {{"RUN", "STEP", "SIZE", "ROLES", "VALIDATION", "FRECHET", "WHERE", "PIN", "NOTE"}};
  for (const RunStatus& run : command.has("RUN") ? std::vector{read_status(command.run())} : list_runs()) {
    if (run.id.empty()) continue;  // `calotype runs` says why it cannot be read
    for (const CheckpointRecord& record : list_checkpoints(RunFolder(run.path))) {
      list.push_back(checkpoint_json(run, record, family_catalog()));
      table.push_back(checkpoint_row(run, record));
    }
  }
  if (command.has("--json")) {
    print_json(list);
  } else if (list.empty()) {
    std::cout << "No checkpoints yet. `calotype save RUN` makes one in a running run.\n";
  } else {
    print_table(table);
  }
  return kExitDone;
}

void pin_or_refuse(const CheckpointRecord& record, bool pinned) {
  if (!set_pinned(CheckpointFolder(record.path), pinned))
    throw InputError(cat(record.path.string(), " has just been removed. Choose a later checkpoint."));
}

int pin_checkpoints(const Command& command, bool pinned) {
  ChosenCheckpoints chosen(command, false);
  return chosen.perform([&] {
    chosen.repeat_on_host(command);
    for (const CheckpointRecord& record : chosen.records()) {
      if (!chosen.is_on_host(record)) pin_or_refuse(record, pinned);
    }
    chosen.report(command, pinned ? "Pinned" : "Unpinned");
  });
}

int note_checkpoints(const Command& command) {
  if (command.has("--text") == command.has("--clear"))
    throw InputError("Give either --text with the note, or --clear to remove it.");
  const std::string note(trim(command.find("--text").value_or("")));
  if (note.size() > kLongestNote)
    throw InputError(cat("--text has ", format_count(std::ssize(note)), " bytes. Shorten it to ",
                         format_count(kLongestNote), "."));
  ChosenCheckpoints chosen(command, false);
  return chosen.perform([&] {
    chosen.repeat_on_host(command);
    for (const CheckpointRecord& record : chosen.records()) {
      if (!chosen.is_on_host(record)) write_note(CheckpointFolder(record.path), note);
    }
    chosen.report(command, note.empty() ? "Removed the note of" : "Noted");
  });
}

int delete_checkpoints_command(const Command& command) {
  const bool forced = command.has("--force");
  ChosenCheckpoints chosen(command, command.has("--copy"));
  if (!chosen.is_spelt_out())
    throw InputError("Say which checkpoint to delete, with --step or by its folder.");
  if (command.has("--copy") && is_mirror(chosen.run())) {
    // The host's retention may since have made this copy the only one.
    with_host_of(chosen.run(), [&](Session& session) {
      catch_up(session, chosen.run());
      return kExitDone;
    });
  }
  return chosen.perform([&] {
    if (command.has("--copy")) {
      for (const CheckpointRecord& record : chosen.records()) {
        if (!record.is_on_host)
          throw InputError(
              cat(record.path.string(), " is on no host, so it is not a copy. Leave out --copy."));
      }
      delete_fetched_copies(chosen.run(), chosen.steps(), forced);
      return chosen.report(command, "Deleted the copy of");
    }
    if (is_mirror(chosen.run())) check_can_go(chosen.run(), chosen.steps(), forced);
    chosen.repeat_on_host(command);
    delete_checkpoints(chosen.run(), chosen.steps(), forced);
    chosen.report(command, "Deleted");
  });
}

int branch_from_checkpoint(const Command& command) {
  ChosenCheckpoints chosen(command, false);
  return chosen.perform([&] {
    const CheckpointRecord& record = chosen.records().front();
    const RunFolder branch = [&] {
      if (!chosen.is_on_host(record)) return branch_run(chosen.run(), record.step);
      RunFolder mirror = mirror_of(chosen.session(), std::string(trim(chosen.repeat_on_host(command))));
      refresh_mirror(chosen.session(), mirror);
      return mirror;
    }();
    if (command.has("--json")) return print_json({{"path", branch.path().string()}, {"step", record.step}});
    std::cout << branch.path().string() << "\n";
  });
}

int fork_from_checkpoint(const Command& command) {
  const bool is_there = command.has("--there");
  ChosenCheckpoints chosen(command, !is_there);
  return chosen.perform([&] {
    const CheckpointRecord& record = chosen.records().front();
    if (is_there && !chosen.is_on_host(record))
      throw InputError(cat(record.path.string(), " is on no host. Leave out --there."));
    if (!record.problem.empty())
      throw InputError(
          cat(record.path.string(), " is damaged: ", record.problem, ". Choose another checkpoint."));
    const RunStatus run = read_status(chosen.run());
    const CheckpointFolder start =
        checkpoint_at(is_there ? RunFolder(run.remote->path) : chosen.run(), record.step);
    const auto text_of = [&](const fs::path& file) -> std::string {
      return is_there ? chosen.session().ask({{"do", "get"}, {"path", file.string()}}).value("text", "")
                      : read_file(file);
    };
    std::string config =
        fork_config({start.path(), record.step, record.roles, text_of(start.config_file()),
                     parse_json(text_of(start.model_file()), start.model_file()), run.remote && !is_there},
                    family_catalog());
    std::string heading = cat("# Starts at step 0 from the ", record.has_averages() ? "averaged " : "",
                              "weights of step ", record.step, ", with a new optimiser.\n");
    if (is_there)
      heading += cat("# Its paths are those of ", run.remote->hosts.front(), ": launch it there.\n");
    config.insert(0, heading);
    if (command.has("--json")) return print_json({{"config", config}, {"checkpoint", start.path().string()}});
    std::cout << config;
  });
}

Command& add_checkpoint_command(Program& program, const std::string& name, const std::string& summary,
                                bool takes_several, const Command::Action& action) {
  Command& command = program.add("checkpoints " + name, summary, action);
  command.value("RUN", "DIR", "A run, or the folder of one of its checkpoints.");
  command
      .number("--step", 0, 999'999'999'999,
              cat("Which checkpoint of the run.", name == "delete" ? "" : " Default: the newest.",
                  takes_several ? " May be repeated." : ""))
      .is_repeated = takes_several;
  command.json_flag();
  return command;
}

}  // namespace

void add_checkpoint_commands(Program& program) {
  Command& list =
      program.add("checkpoints", "List checkpoints with their scores; pin, note, delete or fork them",
                  list_checkpoints_command);
  list.value("RUN", "DIR", "A run. Default: all.").is_required = false;
  list.json_flag();
  list.examples(
      "  calotype checkpoints\n  calotype checkpoints runs/first --json\nA star marks the best of a run.");

  add_checkpoint_command(program, "pin", "Keep a checkpoint, whatever checkpoint.keep says", true,
                         [](const Command& command) { return pin_checkpoints(command, true); })
      .examples("  calotype checkpoints pin runs/first --step 500");
  add_checkpoint_command(program, "unpin", "Leave a checkpoint to retention again", true,
                         [](const Command& command) { return pin_checkpoints(command, false); })
      .examples("  calotype checkpoints unpin runs/first/checkpoints/step-00000500");

  Command& note =
      add_checkpoint_command(program, "note", "Write a note on a checkpoint", true, note_checkpoints);
  note.value("--text", "TEXT", "The note, in place of any earlier one.");
  note.flag("--clear", "Remove the note.");
  note.examples("  calotype checkpoints note runs/first --step 500 --text 'best hands so far'");

  Command& removal = add_checkpoint_command(
      program, "delete", "Delete a checkpoint, with its note and scores", true, delete_checkpoints_command);
  removal.flag("--copy", "For a run on another machine, only the copy that was fetched.");
  removal.flag("--force", "Even if another run needs it as its start, base, teacher or encoder.");
  removal.examples("  calotype checkpoints delete runs/first --step 100 --step 200");

  add_checkpoint_command(program, "branch", "Make a run that resumes exactly from an earlier checkpoint",
                         false, branch_from_checkpoint)
      .examples(
          "  calotype resume \"$(calotype checkpoints branch runs/first --step 500)\" --set "
          "optimizer.learning_rate=1e-4");

  Command& forking = add_checkpoint_command(
      program, "fork", "Print the config of a new run that starts from a checkpoint's weights", false,
      fork_from_checkpoint);
  forking.flag("--there",
               "For a run on another machine: to train on that host, and not here from a fetched copy.");
  forking.examples(
      "  calotype checkpoints fork runs/first --step 500 >second.yaml && calotype train second.yaml");
}

}  // namespace calotype
