#include "core/train/resumption.h"

namespace calotype {
namespace {

constexpr const char* kProgressFile = "progress.json";
constexpr const char* kDataFile = "data.safetensors";

Json stored_in(const CheckpointFolder& checkpoint) {
  Json stored = {{"description", ModelDescription::read(checkpoint.model_file()).to_json()},
                 {"progress", read_json_file(checkpoint.state_file(kProgressFile))}};
  for (const auto& [name, list] : load_tensors(checkpoint.state_file(kDataFile))) {
    const auto* first = list.const_data_ptr<int64_t>();
    stored["data"][name] = std::vector(first, first + list.numel());
  }
  return stored;
}

}  // namespace

void Resumption::write(const CheckpointFolder& checkpoint) const {
  create_folders(checkpoint.state_file(kProgressFile).parent_path());
  save_tensors(checkpoint.state_file(kDataFile), data);
  Json counters = {{"step", progress.step},
                   {"samples_seen", progress.samples_seen},
                   {"skipped_in_a_row", progress.skipped_in_a_row}};
  if (progress.repeated > 0) counters["repeated"] = progress.repeated;
  write_file(checkpoint.state_file(kProgressFile), to_json_text(counters, 2) + "\n");
  write_file(checkpoint.model_file(), to_json_text(description.to_json(), 2) + "\n");
}

std::optional<Resumption> Resumption::read(const std::optional<CheckpointFolder>& checkpoint, World& world) {
  const Json stored = world.leaders(checkpoint ? stored_in(*checkpoint) : Json());
  if (stored.is_null()) return std::nullopt;
  const Json& counters = stored["progress"];
  Resumption resumption{ModelDescription::from_json(stored["description"]),
                        {counters.at("step"), counters.at("samples_seen"), counters.at("skipped_in_a_row")}};
  resumption.progress.repeated = counters.value("repeated", int64_t{0});
  for (const auto& [name, list] : stored["data"].items())
    resumption.data[name] = at::tensor(list.get<std::vector<int64_t>>());
  return resumption;
}

}  // namespace calotype
