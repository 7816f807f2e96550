#include <algorithm>
#include <array>
#include <iomanip>
#include <iostream>

#include "app/cli/commands.h"
#include "core/base/console.h"
#include "core/base/text.h"
#include "core/checkpoints/tensor_statistics.h"
#include "core/formats/safetensors.h"
#include "core/formats/weights.h"
#include "core/run/checkpoint_index.h"
#include "core/run/status.h"

namespace calotype {
namespace {

/// One file of weights: its totals and its tensors.
Json weights_facts(const StoredTensors& tensors, bool measures) {
  Json listed = Json::object();
  int64_t parameters = 0;
  uint64_t bytes = 0;
  for (const auto& [name, tensor] : tensors) {
    listed[name] = {{"dtype", dtype_name(tensor.dtype)}, {"shape", tensor.shape}};
    if (measures) listed[name]["statistics"] = measure_tensor(tensor).to_json();
    parameters += element_count(tensor.shape).value_or(0);
    bytes += tensor.bytes.size();
  }
  return {{"parameters", parameters}, {"bytes", bytes}, {"tensors", listed}};
}

Json checkpoint_summary(const CheckpointFolder& checkpoint) {
  const auto damage = checkpoint.find_damage();
  return {{"path", checkpoint.path().string()},
          {"bytes", checkpoint.size_bytes()},
          {"roles", checkpoint.roles()},
          {"damage", damage ? Json(*damage) : Json()}};
}

std::string condition_text(const Json& summary) {
  return summary["damage"].is_null() ? "intact" : "damaged: " + summary["damage"].get<std::string>();
}

/// Sixteen bars, each for a few bins.
std::string sparkline(const std::vector<int64_t>& histogram) {
  constexpr std::array kBars = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::array<int64_t, 16> sums{};
  for (size_t bin = 0; bin < histogram.size(); ++bin)
    sums[bin * sums.size() / histogram.size()] += histogram[bin];
  const int64_t highest = std::max<int64_t>(std::ranges::max(sums), 1);
  std::string line;
  for (const int64_t sum : sums) line += kBars[(8 * sum + highest - 1) / highest];
  return line;
}

void add_statistics(std::vector<std::string>& row, const Json& statistics) {
  for (const char* key : {"mean", "std", "min", "max"}) {
    const Json& value = statistics[key];
    row.push_back(value.is_null() ? "" : cat(key, " ", std::setprecision(3), value.get<double>()));
  }
  row.push_back(sparkline(statistics["histogram"]));
  if (const int64_t count = statistics["non_finite"]; count > 0)
    row.push_back(format_count(count) + " not finite");
}

void print_weights(const std::string& title, const Json& facts, bool list_tensors) {
  std::cout << title << ": " << counted(std::ssize(facts["tensors"]), "tensor") << ", "
            << counted(facts["parameters"], "parameter") << ", " << format_bytes(facts["bytes"]) << "\n";
  if (!list_tensors) return;
  Table table;
  for (const auto& [name, tensor] : facts["tensors"].items()) {
    table.push_back({"", name, tensor["dtype"], format_shape(tensor["shape"])});
    if (tensor.contains("statistics")) add_statistics(table.back(), tensor["statistics"]);
  }
  print_table(table);
}

int inspect_run(const RunFolder& run, bool json) {
  Json checkpoints = Json::array();
  Table table = {{"CHECKPOINT", "SIZE", "ROLES", "CONDITION"}};
  for (const int64_t step : steps_in(run.checkpoints())) {
    Json summary = checkpoint_summary(checkpoint_at(run, step));
    summary["step"] = step;
    table.push_back({step_folder_name(step), format_bytes(summary["bytes"]), join(summary["roles"], ", "),
                     condition_text(summary)});
    checkpoints.push_back(summary);
  }
  if (json) {
    print_json({{"kind", "run"},
                {"status", read_status(run).to_json()},
                {"checkpoints", checkpoints},
                {"previews", steps_in(run.previews())}});
    return kExitDone;
  }
  status_command(run, false);
  std::cout << "\n"
            << counted(std::ssize(steps_in(run.previews())), "preview") << " in " << run.previews().string()
            << "\n\n";
  if (!checkpoints.empty()) print_table(table);
  return kExitDone;
}

int inspect_checkpoint(const CheckpointFolder& checkpoint, bool list_tensors, bool json) {
  Json facts = checkpoint_summary(checkpoint);
  if (!facts["damage"].is_null()) {
    throw InputError(
        cat(checkpoint.path().string(), " is ", condition_text(facts), ". Choose another checkpoint."));
  }
  facts.update({{"kind", "checkpoint"},
                {"step", checkpoint.step()},
                {"model", read_json_file(checkpoint.model_file())}});
  for (const std::string& role : checkpoint.roles()) {
    facts["weights"][role] =
        weights_facts(read_safetensors(checkpoint.weights_file(role)).tensors, list_tensors);
  }
  if (json) {
    print_json(facts);
    return kExitDone;
  }
  const Json& model = facts["model"];
  print_table({{"Checkpoint", checkpoint.path().string()},
               {"Step", format_count(checkpoint.step())},
               {"Family", model.at("family")},
               {"Pictures", cat(model.at("width"), "x", model.at("height"), ", ",
                                counted(model.at("class_count"), "class"))},
               {"Size", cat(format_bytes(facts["bytes"]), ", intact")}});
  for (const auto& [role, weights] : facts["weights"].items()) print_weights(role, weights, list_tensors);
  return kExitDone;
}

}  // namespace

int inspect_command(const std::string& typed, bool list_tensors, bool json) {
  const fs::path path = find_model(typed);
  if (const RunFolder run(path); run.is_run()) return inspect_run(run, json);
  if (const CheckpointFolder checkpoint(path); checkpoint.is_checkpoint())
    return inspect_checkpoint(checkpoint, list_tensors, json);
  if (std::error_code unreadable; !fs::exists(path, unreadable) && !unreadable) {
    throw InputError(cat(printable(typed),
                         " does not exist. Give a run, a checkpoint or weights on this machine; "
                         "`calotype runs` lists the runs."));
  }
  Json facts = weights_facts(read_weights(path), list_tensors);
  facts.update({{"kind", "weights"}, {"path", path.string()}});
  json ? print_json(facts) : print_weights(path.string(), facts, true);
  return kExitDone;
}

}  // namespace calotype
