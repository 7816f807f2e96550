#include "tests/video/wan_run.h"

#include "tests/garments/motion.h"

namespace calotype::test {

WanRun::WanRun() {
  // Made once, since reading the garments takes longer than a run.
  static const std::map<fs::path, std::string> files = [&] {
    make_moving_garments(workspace / "made", 10, 32, 5);
    std::map<fs::path, std::string> made;
    for (const fs::directory_entry& file : fs::directory_iterator(workspace / "made"))
      made[file.path().filename()] = read_file(file);
    return made;
  }();
  for (const auto& [name, bytes] : files) workspace.write("clips" / name, bytes);
  configure(cat("{path: ", Json((reference / "model").string()), ", text_tokens: 24}"));
}

void WanRun::configure(const std::string& model) const {
  write_file(
      config,
      cat("model: ", model,
          "\ndata: {path: clips, resolution: 32, frames: 5, frame_rate: 8, batch_size: 4, workers: 1}\n"
          "optimizer: {learning_rate: 3.0e-3, epsilon: 1.0e-6}\n"
          "train: {steps: 4, threads: 1, device: cpu, precision: fp32}\n"
          "checkpoint: {every: 2}\n"
          "preview: {every: 0, count: 2, steps: 4}\n"));
}

Words WanRun::flags_of(const std::string& sample) const {
  const Json settings = read_json_file(reference / "cases.json")["sample"][sample];
  Words flags = {"--prompt", settings["prompt"], "--negative", settings["negative_prompt"]};
  for (const auto& [flag, key] : TextMap{{"--seed", "seed"},
                                         {"--width", "width"},
                                         {"--height", "height"},
                                         {"--frames", "num_frames"},
                                         {"--steps", "num_inference_steps"},
                                         {"--guidance", "guidance_scale"}})
    flags.insert(flags.end(), {flag, settings[key].dump()});
  if (settings.contains("guidance_scale_2"))
    flags.insert(flags.end(), {"--set", "guidance_2=" + settings["guidance_scale_2"].dump()});
  if (settings.contains("image"))
    flags.insert(flags.end(), {"--image", reference / settings["image"].get<std::string>()});
  return flags;
}

int WanRun::levels_between_clips(const fs::path& first, const fs::path& second) {
  int largest = 0;
  for (const fs::directory_entry& frame : fs::directory_iterator(first.parent_path()))
    largest = std::max(largest, levels_between(frame, second.parent_path() / frame.path().filename()));
  return largest;
}

}  // namespace calotype::test
