// The program behind benchmarks/studio: studio-benchmark SCRATCH_FOLDER [--json] [SCENARIO...]
#include <QApplication>
#include <QProcess>

#include <algorithm>

#include "benchmarks/studio_program/scenarios.h"
#include "core/base/console.h"
#include "core/base/text.h"
#include "ui/models/background.h"
#include "ui/models/commands.h"

namespace calotype::benchmark {
namespace {

Scenario scenarioNamed(const std::string& name) {
  for (const Scenario& scenario : scenarios()) {
    if (scenario.name == name) return scenario;
  }
  throw InputError(cat("There is no scenario ", printable(name), ". Choose from steps, previews and runs."));
}

int measureHere(const Scenario& scenario) {
  Figures figures;
  {
    ui::MainWindow window;
    untilPainted(&window, [&] { window.show(); });
    scenario.measure(window, figures);
    ui::finishCommands();
  }
  ui::finishBackgroundWork();
  print_json(figures.json());
  return kExitDone;
}

Json measureApart(const Scenario& scenario, const fs::path& scratch) {
  qputenv("XDG_DATA_HOME", (scratch / scenario.name).c_str());
  scenario.makeRuns();
  QProcess window;
  window.setProcessChannelMode(QProcess::ForwardedErrorChannel);
  window.start(QCoreApplication::applicationFilePath(), {"--measure", QString::fromStdString(scenario.name)});
  if (!window.waitForFinished(-1) || window.exitStatus() != QProcess::NormalExit || window.exitCode() != 0)
    throw std::runtime_error(cat("The scenario ", scenario.name, " failed."));
  return parse_json(window.readAllStandardOutput().toStdString(), scenario.name);
}

void printFigures(const Json& figures) {
  Table table = {{"", "MEASURED", "AT MOST", "ON A CPU", ""}};
  for (const Json& figure : figures) {
    const auto amount = [&](const char* key) {
      return figure.contains(key) ? cat(figure[key].get<double>(), " ", figure["unit"].get<std::string>())
                                  : "";
    };
    table.push_back(
        {figure["what"], amount("value"), amount("target"), amount("cpu"), figure["met"] ? "" : "MISSED"});
  }
  print_table(table);
}

int measureAll(std::vector<std::string> words) {
  if (words.empty()) throw InputError("Run this through benchmarks/studio.");
  if (words[0] == "--measure") return measureHere(scenarioNamed(words.at(1)));
  const bool wantsJson = std::erase(words, "--json") > 0;
  std::vector<Scenario> chosen;
  for (size_t at = 1; at < words.size(); ++at) chosen.push_back(scenarioNamed(words[at]));
  Json figures = Json::array();
  for (const Scenario& scenario : chosen.empty() ? scenarios() : chosen) {
    for (const Json& figure : measureApart(scenario, words.at(0))) figures.push_back(figure);
  }
  wantsJson ? print_json(figures) : printFigures(figures);
  return std::ranges::all_of(figures, [](const Json& figure) { return figure["met"] == true; })
             ? kExitDone
             : kExitFailure;
}

}  // namespace
}  // namespace calotype::benchmark

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const QApplication application(argc, argv);
  return calotype::run_command(false, [&] { return calotype::benchmark::measureAll(words); });
}
