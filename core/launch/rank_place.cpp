#include "core/launch/rank_place.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"

namespace calotype {
namespace {

std::string text_variable(const char* name) {
  return environment(name).value_or("");
}

/// The number that a variable starts with.
std::optional<int64_t> number_variable(const char* name) {
  const std::string text = text_variable(name);
  if (text.empty()) return std::nullopt;
  int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc() || number < 0)
    throw InputError(cat("The variable ", name, " must be a number, but is '", printable(text), "'."));
  return number;
}

/// "gpu[03-05,9]-ib,other" -> "gpu03-ib"
std::string first_slurm_host(const std::string& list) {
  std::string host;
  for (size_t at = 0; at < list.size() && list[at] != ','; ++at) {
    if (list[at] != '[') {
      host += list[at];
      continue;
    }
    host += list.substr(at + 1, list.find_first_of(",-]", at) - at - 1);
    at = std::min(list.find(']', at), list.size());
  }
  return host;
}

/// "2(x3),1" has 2 tasks on each of three nodes, and 1 on the fourth.
int64_t slurm_tasks_on_node(const std::string& list, int64_t node) {
  for (const std::string& item : split(list, ',')) {
    const size_t repeat = item.find("(x");
    node -= repeat == std::string::npos ? 1 : std::stoll(item.substr(repeat + 2));
    if (node < 0) return std::stoll(item);
  }
  return 1;
}

RankPlace slurm_place() {
  RankPlace place{.rank = number_variable("SLURM_PROCID").value_or(0),
                  .size = number_variable("SLURM_STEP_NUM_TASKS").value_or(1),
                  .local_rank = number_variable("SLURM_LOCALID").value_or(0),
                  .local_size = slurm_tasks_on_node(text_variable("SLURM_STEP_TASKS_PER_NODE"),
                                                    number_variable("SLURM_NODEID").value_or(0))};
  place.master_address =
      place.is_on_one_machine() ? "127.0.0.1" : first_slurm_host(text_variable("SLURM_STEP_NODELIST"));
  // Below the ports that the system gives out, and different for jobs that share a node.
  const int64_t step =
      number_variable("SLURM_JOB_ID").value_or(0) * 16 + number_variable("SLURM_STEP_ID").value_or(0);
  place.master_port = static_cast<int>(20'000 + step % 9'000);
  return place;
}

}  // namespace

RankPlace RankPlace::from_environment() {
  RankPlace place;
  if (const auto size = number_variable("WORLD_SIZE"); size && number_variable("RANK")) {
    place.rank = number_variable("RANK").value_or(0);
    place.size = *size;
    place.local_rank = number_variable("LOCAL_RANK").value_or(0);
    place.local_size = number_variable("LOCAL_WORLD_SIZE").value_or(1);
  } else if (number_variable("SLURM_STEP_NUM_TASKS").value_or(1) > 1) {
    place = slurm_place();
  }
  if (place.size == 1) return {};
  place.meeting_file = text_variable("CALOTYPE_MEETING_FILE");
  if (const std::string address = text_variable("MASTER_ADDR"); !address.empty())
    place.master_address = address;
  place.master_port = static_cast<int>(number_variable("MASTER_PORT").value_or(place.master_port));
  place.launcher_serves = text_variable("TORCHELASTIC_USE_AGENT_STORE") == "True";
  place.restart = number_variable("TORCHELASTIC_RESTART_COUNT").value_or(0);
  if (place.rank >= place.size || place.local_rank >= place.local_size) {
    throw InputError(cat("The launcher calls this process rank ", place.rank, " of ", place.size, ", and ",
                         place.local_rank, " of ", place.local_size,
                         " on its machine. Check RANK, WORLD_SIZE, LOCAL_RANK and LOCAL_WORLD_SIZE."));
  }
  if (place.meeting_file.empty() && (place.master_address.empty() || place.master_port == 0))
    throw InputError("The ranks have nowhere to meet. Set MASTER_ADDR and MASTER_PORT to rank 0's.");
  return place;
}

}  // namespace calotype
