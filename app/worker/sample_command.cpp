#include <iostream>

#include "app/worker/commands.h"
#include "app/worker/sample_request.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/media/clip_writer.h"
#include "core/media/image_writer.h"
#include "core/run/progress_bar.h"
#include "core/train/previews.h"

namespace calotype {
namespace {

bool names_a_file(const fs::path& out) {
  if (fs::is_directory(out)) return false;
  const std::string extension = lower_ascii(out.extension().string());
  for (const char* other : {".webm", ".mov", ".mkv", ".avi", ".bmp", ".tif", ".tiff", ".avif"}) {
    if (extension == other)
      throw InputError(cat("--out cannot be a ", extension,
                           " file. Use .png, .jpg, .webp or a folder, or for clips .mp4 or .gif."));
  }
  return is_writable_image_name(out) || is_writable_clip_name(out);
}

void check_file_kind(const fs::path& out, int64_t frames) {
  const std::string extension = lower_ascii(out.extension().string());
  if (frames == 0 && is_writable_clip_name(out))
    throw InputError(cat("--out cannot be a ", extension, " file. Use .png, .jpg, .webp or a folder."));
  if (frames > 1 && is_writable_image_name(out))
    throw InputError(cat("--out cannot be a ", extension,
                         " file for a clip. Use .mp4, .gif or a folder, or give --frames 1."));
}

/// Clips side by side, as one.
Clip tile_clips(const std::vector<Clip>& clips, int columns) {
  Clip tiled;
  for (size_t frame = 0; frame < clips[0].size(); ++frame) {
    std::vector<Image> cells(clips.size());
    std::ranges::transform(clips, cells.begin(), [&](const Clip& clip) { return clip[frame]; });
    tiled.push_back(tile_images(cells, columns, 2));
  }
  return tiled;
}

void write_numbered(const std::vector<Image>& pictures, const fs::path& folder) {
  create_folders(folder);
  const auto file = [&](size_t index) {
    return folder / (picture_stem(static_cast<int64_t>(index)) + ".png");
  };
  for (size_t index = 0; index < pictures.size(); ++index)
    write_file_atomically(file(index), encode_image(pictures[index], file(index)));
  if (const fs::path next = file(pictures.size()); fs::exists(next))
    std::cerr << cat("warning: ", next.filename().string(), " and any later pictures in ", folder.string(),
                     " are from an earlier draw.\n");
}

/// What a sampler decided for itself.
void report_choices(const PreviewIndex& index, int64_t most_steps) {
  if (!index.fitted.empty()) {
    std::cout << "Fitted to these samples:";
    for (const auto& [name, value] : index.fitted) std::cout << cat(" --set ", name, "=", value);
    std::cout << "\n";
  }
  int64_t steps = 0;
  for (const PreviewSample& sample : index.samples)
    steps += sample.curves.empty() ? most_steps : std::ssize(sample.curves.begin()->second);
  const double mean = static_cast<double>(steps) / static_cast<double>(index.samples.size());
  if (steps < most_steps * std::ssize(index.samples))
    std::cout << cat("Took ", format_fixed(mean, 1), " of ", most_steps, " steps on average\n");
}

}  // namespace

int sample_command(const WorkerRequest& request) {
  const fs::path out = resolve_path(request.get("out"));
  const bool is_one_file = names_a_file(out);
  const RequestedModel requested(request);
  const SampleRequest sample = pictures_asked_for(request, requested);
  if (is_one_file) check_file_kind(out, sample.frames);
  const std::optional<std::string> trajectory = request.find("trajectory");
  prepare_folder(is_one_file ? out.parent_path() : out, "--out");
  if (trajectory) prepare_folder(resolve_path(*trajectory), "--trajectory");

  ProgressBar bar;
  const SheetOptions options{
      .trajectory_frames = trajectory ? std::numeric_limits<int64_t>::max() : 0,
      .longest_frame_side = sample.frames > 1 ? kLongestFrameSide : std::numeric_limits<int64_t>::max(),
      .observer = [&](const SamplerStep& step) { bar.show("Sampling", step.done, step.total, ""); }};
  const SampleSheet sheet = draw_sheet(*requested.model, sample, options, encode_image);
  bar.finish();
  report_choices(sheet.index, sample.options.at("steps"));

  if (trajectory) sheet.write(resolve_path(*trajectory));
  if (is_one_file) {
    // With several labels or prompts and several pictures of each, a row for each.
    const int64_t count = std::stoll(request.find("count").value_or("1"));
    const bool has_rows = count > 1 && sample.count() > count;
    const auto columns = static_cast<int>(has_rows ? count : sheet.index.columns);
    const Clip tiled = tile_clips(sheet.clips, columns);

    write_file_atomically(out, is_writable_clip_name(out) ? encode_clip(tiled, sheet.index.frame_rate, out)
                                                          : encode_image(tiled[0], out));
  } else if (sample.frames <= 1) {
    write_numbered(sheet.first_frames(), out);
  } else {
    for (int64_t index = 0; index < sample.count(); ++index)
      write_numbered(sheet.clips[index], sample.count() == 1 ? out : out / picture_stem(index));
  }
  std::cout << "Wrote " << counted(sample.count(), sample.frames > 1 ? "clip" : "picture") << " to "
            << out.string() << "\n";
  return kExitDone;
}

}  // namespace calotype
