#include "tests/launch/job.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>

namespace calotype::test {
namespace {

/// Its state, its parent...; nothing if it is gone.
Words process_facts(pid_t process) {
  std::string line;
  std::getline(std::ifstream(cat("/proc/", process, "/stat")), line);
  return line.empty() ? Words() : split(line.substr(line.rfind(')') + 2), ' ');
}

void rest() {
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

}  // namespace

Words Job::command(const Words& flags, const Words& settings) const {
  Words words = train_command(settings);
  words.insert(words.end(), flags.begin(), flags.end());
  return words;
}

Outcome Job::launch(const Words& flags, const Words& settings) const {
  return Process(command(flags, settings)).wait();
}

std::vector<pid_t> Job::ranks_of_start(size_t start) const {
  std::vector<Json> starts;
  const bool has_saved = eventually([&] {
    rest();
    starts = events("start");
    return starts.size() >= start && status().checkpoint_step > starts[start - 1]["step"].get<int64_t>();
  });
  if (!has_saved) throw std::runtime_error("The job did not start: " + to_json_text(status().to_json()));
  std::vector<pid_t> processes;
  for (const Json& process : starts[start - 1]["processes"]) processes.push_back(process["pid"]);
  return processes;
}

bool Job::is_told(const std::string& state, const std::string& part_of_reason) const {
  Json last;
  const bool was_told = eventually([&] {
    rest();
    last = told();
    return last["state"] == state &&
           last["reason"].get<std::string>().find(part_of_reason) != std::string::npos;
  });
  if (!was_told) ADD_FAILURE() << last;
  return was_told;
}

bool has_ended(pid_t process) {
  const Words facts = process_facts(process);
  return facts.empty() || facts[0] == "Z";  // in a container, nobody may collect an orphan
}

bool have_ended(const std::vector<pid_t>& processes) {
  return std::ranges::all_of(processes, has_ended);
}

pid_t parent_of(pid_t process) {
  return std::stoi(process_facts(process).at(1));
}

}  // namespace calotype::test
