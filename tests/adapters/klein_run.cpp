#include "tests/adapters/klein_run.h"

namespace calotype::test {

KleinRun::KleinRun() {
  for (int index = 0; index < 3; ++index) {
    const std::string picture = cat("train_", index, ".png");
    workspace.write("pictures/" + picture, read_file(reference / "data" / picture));
    workspace.write(cat("pictures/train_", index, ".txt"), cat(index, " private things"));
  }
  configure(cat("model: {path: ", Json(model.string()), ", text_tokens: 16}\nlora: {rank: 4, alpha: 8}"));
}

void KleinRun::configure(const std::string& sections) const {
  write_file(config, sections +
                         "\ndata: {path: pictures, resolution: 64, batch_size: 2, workers: 1}\n"
                         "optimizer: {learning_rate: 3.0e-3}\n"
                         "train: {steps: 4, threads: 1, device: cpu, precision: fp32, recompute: false}\n"
                         "checkpoint: {every: 2}\n"
                         "preview: {every: 0, count: 1, trajectory_frames: 0}\n");
}

void KleinRun::configure_tiny() const {
  configure("model: {family: flux2, preset: tiny, width: 32, single_blocks: 1, pixel_patch: 8}");
}

fs::path KleinRun::copy_model(const std::string& name, bool is_distilled) const {
  for (const auto& entry : fs::recursive_directory_iterator(model)) {
    if (entry.is_regular_file())
      workspace.write(name / entry.path().lexically_relative(model), read_file(entry.path()));
  }
  Json index = read_json_file(model / "model_index.json");
  if (!is_distilled) index.erase("is_distilled");
  return workspace.write(name + "/model_index.json", to_json_text(index)).parent_path();
}

void KleinRun::alter_weights(const fs::path& copy) {
  const fs::path file = copy / "transformer/diffusion_pytorch_model.safetensors";
  std::string bytes = read_file(file);
  const size_t start = bytes.find(read_safetensors(file).tensors.at("proj_out.weight").bytes);
  std::fill_n(bytes.begin() + static_cast<int64_t>(start), 512, '\0');
  write_file(file, bytes);
}

Words KleinRun::flags_of(const std::string& picture) const {
  const Json settings = read_json_file(reference / "cases.json")[picture];
  Words flags = {"--prompt", settings["prompt"].get<std::string>()};
  for (const std::string key : {"seed", "width", "height", "steps", "guidance"})
    flags.insert(flags.end(), {"--" + key, settings[key].dump()});
  for (const Json& file : settings["references"])
    flags.insert(flags.end(), {"--image", reference / file.get<std::string>()});
  return flags;
}

}  // namespace calotype::test
