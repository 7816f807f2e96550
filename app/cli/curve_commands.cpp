#include <iostream>

#include "app/cli/commands.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/curves/config_diff.h"
#include "core/curves/curves_csv.h"

namespace calotype {
namespace {

std::vector<RunFolder> runs_named_in(const Command& command) {
  std::vector<RunFolder> runs;
  for (const std::string& typed : command.all("RUN")) runs.push_back(RunFolder::find(typed));
  return runs;
}

int curves_command(const Command& command) {
  const fs::path file = resolve_path(command.get("--out"));
  if (lower_ascii(file.extension().string()) != ".csv")
    throw InputError(cat("--out must end in .csv, but is ", printable(command.get("--out")), "."));
  if (command.has("--heat-map") && command.has("--metric"))
    throw InputError("--heat-map holds only the loss. Leave out --metric.");
  const std::vector<RunFolder> runs = runs_named_in(command);
  const CsvSummary written = command.has("--heat-map")
                                 ? write_heat_map_csv(runs, file)
                                 : write_curves_csv(runs, file, command.all("--metric"));
  if (command.has("--json")) {
    print_json({{"file", file.string()}, {"columns", written.columns}, {"rows", written.rows}});
  } else {
    std::cout << "Wrote " << counted(written.rows, "row") << " to " << printable(file.string()) << "\n";
  }
  return kExitDone;
}

int diff_command(const Command& command) {
  const std::vector<RunFolder> runs = runs_named_in(command);
  if (runs.size() < 2) throw InputError("Name two runs or more: calotype diff RUN RUN");
  const std::vector<std::string> names = distinct_names(runs);
  std::vector<ComparedSetting> settings = compare_configs(runs);
  if (!command.has("--all"))
    std::erase_if(settings, [](const ComparedSetting& each) { return !each.differs(); });

  if (command.has("--json")) {
    Json report = {{"runs", Json::array()}, {"settings", Json::array()}};
    for (size_t run = 0; run < runs.size(); ++run)
      report["runs"].push_back({{"name", names[run]}, {"path", runs[run].path().string()}});
    for (const ComparedSetting& each : settings)
      report["settings"].push_back({{"key", each.key}, {"values", each.values}, {"differs", each.differs()}});
    print_json(report);
  } else if (settings.empty()) {
    std::cout << "These runs have the same settings.\n";
  } else {
    Table table = {{"KEY"}};
    table[0].insert(table[0].end(), names.begin(), names.end());
    for (const ComparedSetting& each : settings) {
      table.push_back({each.key});
      for (size_t run = 0; run < runs.size(); ++run)
        table.back().push_back(each.values[run].is_null() ? "-" : each.text(run));
    }
    print_table(table);
  }
  return kExitDone;
}

}  // namespace

void add_curve_commands(Program& program) {
  const std::string run_help = "Run folders, or the names of those that `calotype runs` lists.";
  Command& curves = program.add("curves", "Write the curves of runs as a CSV file", curves_command);
  curves.values("RUN", "DIR", run_help).required();
  curves.value("--out", "FILE", "The .csv file to write.").required().not_empty();
  curves.values("--metric", "NAME", "Only this metric, such as loss or validation/loss. May be repeated.");
  curves.flag("--heat-map", "Write the loss by noise level and step instead.");
  curves.json_flag();
  curves.examples(
      "  calotype curves runs/slow runs/fast --out curves.csv\n"
      "  calotype curves runs/fast --metric loss --metric validation/loss --out loss.csv");

  Command& diff = program.add("diff", "Show the settings in which runs differ", diff_command);
  diff.values("RUN", "DIR", run_help).required();
  diff.flag("--all", "Show the settings that they share too.");
  diff.json_flag();
  diff.examples("  calotype diff runs/slow runs/fast\n  calotype diff runs/a runs/b runs/c --all --json");
}

}  // namespace calotype
