#include "core/run/preview_index.h"

#include "core/base/json.h"

namespace calotype {
namespace {

struct SampleKey {
  const char* name;
  std::string PreviewSample::* member;
  bool is_optional = false;
};

constexpr SampleKey kSampleKeys[] = {{"file", &PreviewSample::file},
                                     {"caption", &PreviewSample::caption},
                                     {"state_strip", &PreviewSample::state_strip},
                                     {"estimate_strip", &PreviewSample::estimate_strip},
                                     {"teacher_file", &PreviewSample::teacher_file, true},
                                     {"teacher_state_strip", &PreviewSample::teacher_state_strip, true},
                                     {"teacher_estimate_strip", &PreviewSample::teacher_estimate_strip, true},
                                     {"reference_file", &PreviewSample::reference_file, true},
                                     {"clip_file", &PreviewSample::clip_file, true},
                                     {"clip_strip", &PreviewSample::clip_strip, true},
                                     {"change_strip", &PreviewSample::change_strip, true}};

}  // namespace

void to_json(Json& json, const PreviewSample& sample) {
  for (const auto& [name, member, is_optional] : kSampleKeys) {
    if (!is_optional || !(sample.*member).empty()) json[name] = sample.*member;
  }
  if (!sample.curves.empty()) json["curves"] = sample.curves;
}

void from_json(const Json& json, PreviewSample& sample) {
  for (const auto& [name, member, is_optional] : kSampleKeys) {
    if (!is_optional || json.contains(name)) json.at(name).get_to(sample.*member);
  }
  sample.curves = json.value("curves", sample.curves);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrajectoryFrame, step, noise_level)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExpertTurn, name, first_step)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PreviewIndex, step, attempt, seed, weights, columns, samples, frames)

void PreviewIndex::write(const fs::path& folder) const {
  Json json = *this;
  if (has_rows) json["has_rows"] = true;
  if (!fitted.empty()) json["fitted"] = fitted;
  if (clip_frames > 0)
    json.update({{"clip_frames", clip_frames}, {"frame_rate", frame_rate}, {"strip_rows", strip_rows}});
  if (!experts.empty()) json["experts"] = experts;
  write_file(folder / "index.json", to_json_text(json, 1) + "\n");
}

std::optional<PreviewIndex> PreviewIndex::read(const fs::path& folder) {
  try {
    const Json json = read_json_file(folder / "index.json");
    auto index = json.get<PreviewIndex>();
    index.has_rows = json.value("has_rows", false);
    index.fitted = json.value("fitted", index.fitted);
    index.clip_frames = json.value("clip_frames", index.clip_frames);
    index.frame_rate = json.value("frame_rate", index.frame_rate);
    index.strip_rows = json.value("strip_rows", index.strip_rows);
    index.experts = json.value("experts", index.experts);
    return index;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

fs::path preview_folder(const RunFolder& run, int64_t step) {
  return run.previews() / step_folder_name(step);
}

}  // namespace calotype
