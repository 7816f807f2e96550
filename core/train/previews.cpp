#include "core/train/previews.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"

namespace calotype {
namespace {

Image reduced(const Image& image, int64_t longest_side) {
  const int64_t longest = std::max(image.width, image.height);
  if (longest <= longest_side) return image;
  const auto side = [&](int64_t pixels) { return std::max<int64_t>(1, pixels * longest_side / longest); };
  return to_image(at::_upsample_bilinear2d_aa(to_tensor(image).unsqueeze(0),
                                              Shape{side(image.height), side(image.width)}, false)[0]);
}

}  // namespace

TrajectoryRecorder::TrajectoryRecorder(const Model& model, int64_t most_frames, int64_t longest_side)
    : model_(model), most_frames_(most_frames), longest_side_(longest_side) {}

void TrajectoryRecorder::observe(const SamplerStep& step) {
  const int64_t frames = std::min(most_frames_, step.total + 1);
  if (frames == 0) return;
  const int64_t due = frames == 1 ? step.total : std::ssize(frames_) * step.total / (frames - 1);
  if (step.done != due) return;
  frames_.push_back({step.done, step.noise_level});
  keep(step.state, states_);
  keep(step.estimate, estimates_);
}

void TrajectoryRecorder::keep(const Tensor& latents, std::vector<std::vector<Image>>& strips) const {
  const std::vector<Image> images = model_.decode(latents);
  strips.resize(images.size());
  for (size_t index = 0; index < images.size(); ++index)
    strips[index].push_back(reduced(images[index], longest_side_));
}

void SampleSheet::write(const fs::path& folder) const {
  for (const auto& [name, bytes] : files) write_file(folder / name, bytes);
  index.write(folder);
}

SampleSheet draw_sheet(const Model& model, const SampleRequest& request, const SheetOptions& options,
                       ImageEncoder encode) {
  TrajectoryRecorder recorder(model, options.trajectory_frames, options.longest_frame_side);
  const Tensor latents = model.sample(request, [&](const SamplerStep& step) {
    recorder.observe(step);
    if (options.observer) options.observer(step);
  });
  const int columns = grid_columns(request.labels);
  SampleSheet sheet{.index = {.seed = request.seed, .columns = columns, .frames = recorder.frames()},
                    .pictures = model.decode(latents)};
  const auto add = [&](std::string name, const Image& image) {
    sheet.files[name] = encode(image, name);
    return name;
  };
  const auto frames = static_cast<int>(recorder.frames().size());
  for (int64_t index = 0; index < std::ssize(sheet.pictures); ++index) {
    const std::string stem = picture_stem(index);
    PreviewSample sample{add(stem + ".png", sheet.pictures[index]),
                         model.description().class_name(request.labels[index])};
    if (frames > 0) {
      sample.state_strip = add(stem + ".state.png", tile_images(recorder.states()[index], frames, 0));
      sample.estimate_strip =
          add(stem + ".estimate.png", tile_images(recorder.estimates()[index], frames, 0));
    }
    sheet.index.samples.push_back(std::move(sample));
  }
  add("grid.png", tile_images(sheet.pictures, columns, 2));
  return sheet;
}

SampleRequest preview_request(const Model& model, const Settings& settings) {
  const auto config = settings.section<PreviewConfig>("preview");
  const int64_t classes = model.description().class_count;
  if (!config.labels.empty() && std::ranges::max(config.labels) >= classes) {
    settings.refuse("preview.labels",
                    cat("must be from 0 to ", classes - 1, ", but holds ", std::ranges::max(config.labels)));
  }
  SampleRequest request{
      .size = model.description().size, .seed = config.seed, .options = settings.values_of("sample")};
  if (config.steps) request.options["steps"] = *config.steps;
  for (int64_t index = 0; index < config.count; ++index) {
    const int64_t spread = classes <= config.count ? index % classes : index * classes / config.count;
    request.labels.push_back(config.labels.empty() ? spread : config.labels[index % config.labels.size()]);
  }
  model.check_request(request);
  return request;
}

std::string picture_stem(int64_t index) {
  return zero_padded(index, 3);
}

int grid_columns(const std::vector<int64_t>& labels) {
  const auto square = static_cast<int>(std::ceil(std::sqrt(labels.size())));
  const auto period =
      static_cast<int>(std::find(labels.begin() + 1, labels.end(), labels[0]) - labels.begin());
  const bool repeats = period < std::ssize(labels) && period >= square && period <= 3 * square;
  return repeats ? period : square;
}

}  // namespace calotype
