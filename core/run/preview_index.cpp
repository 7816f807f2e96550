#include "core/run/preview_index.h"

#include "core/base/json.h"

namespace calotype {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PreviewSample, file, caption, state_strip, estimate_strip)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrajectoryFrame, step, noise_level)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PreviewIndex, step, attempt, seed, weights, columns, samples, frames)

void PreviewIndex::write(const fs::path& folder) const {
  write_file(folder / "index.json", to_json_text(*this, 1) + "\n");
}

std::optional<PreviewIndex> PreviewIndex::read(const fs::path& folder) {
  try {
    return read_json_file(folder / "index.json").get<PreviewIndex>();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

fs::path preview_folder(const RunFolder& run, int64_t step) {
  return run.previews() / step_folder_name(step);
}

}  // namespace calotype
