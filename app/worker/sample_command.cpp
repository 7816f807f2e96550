#include <charconv>
#include <iostream>

#include "app/worker/commands.h"
#include "app/worker/model_request.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/data/layout/reference.h"
#include "core/media/clip_writer.h"
#include "core/media/image_writer.h"
#include "core/run/progress_bar.h"
#include "core/train/previews.h"

namespace calotype {
namespace {

/// A number, or a class's name in any letter case.
int64_t parse_label(const std::string& typed, const ModelDescription& model) {
  int64_t label = -1;
  const auto [end, error] = std::from_chars(typed.data(), typed.data() + typed.size(), label);
  const bool is_number = error == std::errc() && end == typed.data() + typed.size();
  if (is_number && label >= 0 && label < model.class_count) return label;
  for (label = 0; label < std::ssize(model.class_names); ++label) {
    if (lower_ascii(model.class_names[label]) == lower_ascii(typed)) return label;
  }
  const auto near = is_number ? std::nullopt : closest_match(typed, model.class_names);
  throw InputError(cat("--label must be from 0 to ", model.class_count - 1,
                       model.class_names.empty()
                           ? ""
                           : cat(" or a class's name (", printable(join_some(model.class_names, 12)), ")"),
                       ", but is '", printable(typed), "'.",
                       near ? cat(" Did you mean '", printable(*near), "'?") : ""));
}

std::vector<int64_t> labels_asked_for(const WorkerRequest& request, const ModelDescription& model) {
  if (request.has("prompt") || request.has("negative") || !request.has("label")) {
    throw InputError(cat("This model draws classes and reads no prompt. Give --label, from 0 to ",
                         model.class_count - 1, "."));
  }
  std::vector<int64_t> labels;
  for (const std::string& typed : request.all("label")) {
    labels.insert(labels.end(), std::stoll(request.find("count").value_or("1")), parse_label(typed, model));
  }
  return labels;
}

std::vector<std::string> prompts_asked_for(const WorkerRequest& request) {
  if (request.has("label") || !request.has("prompt"))
    throw InputError("This model reads text and has no classes. Give --prompt.");
  std::vector<std::string> prompts;
  for (const std::string& typed : request.all("prompt"))
    prompts.insert(prompts.end(), std::stoll(request.find("count").value_or("1")), typed);
  return prompts;
}

/// The picture's own size, but no more pixels than the model is used to.
PictureSize size_to_continue(const Image& picture, const Model& model) {
  const PictureSize usual = model.description().size;
  const Size size =
      reference_framing(size_of(picture), static_cast<int>(model.size_multiple()), usual.width * usual.height)
          .target;
  return {size.width, size.height};
}

/// Each covers the size of the first, unless another is asked for.
SampleRequest reconstructions_asked_for(const WorkerRequest& request, const RequestedModel& requested) {
  const Model& model = *requested.model;
  if (!request.has("image") || request.has("prompt") || request.has("label") || request.has("frames"))
    throw InputError(
        "This model only reconstructs pictures. Give --image, and no --prompt, --label or --frames.");
  std::vector<Image> pictures;
  for (const std::string& file : request.all("image"))
    pictures.push_back(
        read_still(resolve_path(file), static_cast<int>(model.autoencoder().image_channels())));
  const Size own = floor_to_multiples(size_of(pictures[0]), static_cast<int>(model.size_multiple()));
  SampleRequest sample = requested.sample_request(request, PictureSize{own.width, own.height});
  const Size size = {static_cast<int>(sample.size.width), static_cast<int>(sample.size.height)};
  for (const Image& picture : pictures)
    sample.originals.push_back({apply_framing(picture, bucket_framing(size_of(picture), size), 0.5)});
  sample.prompts = request.all("image");
  sample.frames = 0;
  return sample;
}

SampleRequest pictures_asked_for(const WorkerRequest& request, const RequestedModel& requested) {
  const Model& model = *requested.model;
  if (model.reconstructs()) return reconstructions_asked_for(request, requested);
  const bool continues = model.first_frame() != FirstFrame::Never;
  if (request.has("image") && !model.takes_references() && !continues) {
    throw InputError(cat("This model does not ", model.description().frames > 0 ? "start from" : "edit",
                         " pictures. Leave out --image."));
  }
  if (!request.has("image") && model.first_frame() == FirstFrame::Required)
    throw InputError("This model continues a picture. Give --image.");
  const auto channels = static_cast<int>(model.autoencoder().image_channels());
  std::optional<PictureSize> first_size;
  std::vector<Image> pictures;
  for (const std::string& file : request.all("image")) {
    const Image& picture = pictures.emplace_back(
        continues ? read_still(resolve_path(file), channels)
                  : read_reference(resolve_path(file), static_cast<int>(model.size_multiple()), channels));
    if (!first_size)
      first_size = continues ? size_to_continue(picture, model) : PictureSize{picture.width, picture.height};
  }
  SampleRequest sample = requested.sample_request(request, first_size);
  for (Image& picture : pictures) {
    if (continues)
      picture = resize(picture, {static_cast<int>(sample.size.width), static_cast<int>(sample.size.height)},
                       Filter::Lanczos);
  }
  const Tensors references = pictures.empty() ? Tensors() : model.encode_pictures(pictures, sample);
  model.autoencoder().unload_encoder();
  if (model.description().class_count > 0) {
    sample.labels = labels_asked_for(request, model.description());
  } else {
    sample.prompts = prompts_asked_for(request);
    sample.negative = request.get("negative");
    sample.references.assign(sample.prompts.size(), references);
  }
  model.check_request(sample);
  return sample;
}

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
