#include "tests/sprint/sana_run.h"

namespace calotype::test {

SanaRun::SanaRun() {
  for (int index = 0; index < 4; ++index) {
    workspace.write(cat("pictures/", index, ".png"), png_of(gradient(64, 64, index)));
    workspace.write(cat("pictures/", index, ".txt"), cat("a fox", std::string(index, '!')));
  }
  configure_sprint(teacher);
}

void SanaRun::configure(const std::string& sections) const {
  write_file(config, sections +
                         "\ndata: {path: pictures, resolution: 64, batch_size: 4, workers: 1}\n"
                         "optimizer: {learning_rate: 1.0e-3}\n"
                         "train: {steps: 4, threads: 1, device: cpu, precision: fp32, recompute: false}\n"
                         "checkpoint: {every: 2, keep: 0}\n"
                         "preview: {every: 0, count: 1, trajectory_frames: 0}\n");
}

void SanaRun::configure_sprint(const fs::path& path) const {
  configure(cat("model: {path: ", Json(path.string()), "}\nmethod: {name: sprint, tangent_warmup_steps: 4}"));
}

fs::path SanaRun::copy_teacher(const std::string& name, const char* changes) const {
  for (const auto& entry : fs::recursive_directory_iterator(teacher)) {
    if (entry.is_regular_file())
      workspace.write(name / entry.path().lexically_relative(teacher), read_file(entry.path()));
  }
  Json values = read_json_file(teacher / "transformer/config.json");
  values.merge_patch(Json::parse(changes));
  workspace.write(name + "/transformer/config.json", to_json_text(values));
  return workspace / name;
}

Words SanaRun::changed_between(const StoredTensors& first, const StoredTensors& second) {
  Words names;
  for (const auto& [name, tensor] : first) {
    if (!second.contains(name) || second.at(name).bytes != tensor.bytes) names.push_back(name);
  }
  return names;
}

}  // namespace calotype::test
