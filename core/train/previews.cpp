#include "core/train/previews.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/media/clip_writer.h"

namespace calotype {
namespace {

void put_originals_first(SampleSheet& sheet, std::vector<std::string>& captions,
                         const SampleRequest& request) {
  std::vector<Clip> made = std::exchange(sheet.clips, {});
  captions.clear();
  for (size_t at = 0; at < made.size(); ++at) {
    sheet.clips.push_back(request.originals[at]);
    sheet.clips.push_back(std::move(made[at]));
    captions.insert(captions.end(), {request.prompts[at], "Reconstructed"});
  }
  sheet.index.columns = 2 * static_cast<int>(std::ceil(std::sqrt(static_cast<double>(made.size()) / 2)));
  sheet.index.has_rows = true;
}

}  // namespace

std::vector<Image> SampleSheet::first_frames() const {
  std::vector<Image> pictures(clips.size());
  std::ranges::transform(clips, pictures.begin(), [](const Clip& clip) { return clip[0]; });
  return pictures;
}

void SampleSheet::write(const fs::path& folder) const {
  for (const auto& [name, bytes] : files) write_file(folder / name, bytes);
  index.write(folder);
}

SampleSheet draw_sheet(const Model& model, const SampleRequest& request, const SheetOptions& options,
                       ImageEncoder encode) {
  TrajectoryRecorder recorder(model, options.trajectory_frames, options.longest_frame_side);
  const Tensor latents = model.draw(request, [&](const SamplerStep& step) {
    recorder.observe(step);
    if (options.observer) options.observer(step);
  });
  std::vector<std::string> captions = request.prompts;
  for (const int64_t label : request.labels) captions.push_back(model.description().class_name(label));
  const int columns = grid_columns(captions);
  SampleSheet sheet{.index = {.seed = request.seed,
                              .columns = columns,
                              .frames = recorder.steps(),
                              .fitted = recorder.fitted(),
                              .clip_frames = request.frames,
                              .frame_rate = model.description().frame_rate,
                              .strip_rows = recorder.rows(),
                              .experts = recorder.experts()},
                    .clips = model.decode_clips(latents)};
  for (Clip& clip : sheet.clips) {
    for (Image& frame : clip) frame = model.fitted(std::move(frame), request);
  }
  if (request.shows_originals) put_originals_first(sheet, captions, request);
  const auto add = [&](std::string name, const Image& image) {
    sheet.files[name] = encode(image, name);
    return name;
  };
  for (int64_t index = 0; index < std::ssize(sheet.clips); ++index) {
    const std::string stem = picture_stem(index);
    const Clip& clip = sheet.clips[index];
    PreviewSample sample{add(stem + ".png", clip[0]), captions[index]};
    if (!recorder.steps().empty()) {
      sample.state_strip = add(stem + ".state.png", recorder.state_strip(index));
      sample.estimate_strip = add(stem + ".estimate.png", recorder.estimate_strip(index));
    }
    if (recorder.has_changes()) sample.change_strip = add(stem + ".change.png", recorder.change_strip(index));
    sample.curves = recorder.curves(index);
    if (request.frames > 0) {
      sample.clip_file = stem + ".mp4";
      sheet.files[sample.clip_file] = encode_clip(clip, sheet.index.frame_rate, sample.clip_file);
      Clip small(clip.size());
      std::ranges::transform(clip, small.begin(),
                             [&](const Image& frame) { return reduced(frame, options.longest_frame_side); });
      sample.clip_strip = add(stem + ".clip.png", tile_images(small, 1, 0));
    }
    sheet.index.samples.push_back(std::move(sample));
  }
  add("grid.png", tile_images(sheet.first_frames(), static_cast<int>(sheet.index.columns), 2));
  return sheet;
}

SampleRequest column_request(SampleRequest request, const PreviewColumn& column) {
  request.options.update(column.options);
  request.by_teacher = column.by_teacher;
  return request;
}

SampleSheet draw_rows(const Model& model, const SampleRequest& request,
                      const std::vector<PreviewColumn>& columns, const SheetOptions& options,
                      ImageEncoder encode) {
  const int64_t width = std::ssize(columns);
  SampleSheet sheet{.index = {.seed = request.seed, .columns = width, .has_rows = true}};
  sheet.index.samples.resize(request.count() * width);
  sheet.clips.resize(request.count() * width);
  for (int64_t across = 0; across < width; ++across) {
    const PreviewColumn& column = columns[across];
    SampleSheet own = draw_sheet(model, column_request(request, column),
                                 column.is_traced ? options : SheetOptions{}, encode);
    if (column.is_traced) sheet.index.frames = own.index.frames;
    for (int64_t row = 0; row < request.count(); ++row) {
      const int64_t place = row * width + across;
      PreviewSample& sample = sheet.index.samples[place] = own.index.samples[row];
      sample.caption += " \u00b7 " + column.title;
      for (std::string* file : {&sample.file, &sample.state_strip, &sample.estimate_strip}) {
        if (file->empty()) continue;
        const std::string name = picture_stem(place) + file->substr(file->find('.'));
        sheet.files[name] = std::move(own.files.at(std::exchange(*file, name)));
      }
      sheet.clips[place] = std::move(own.clips[row]);
    }
  }
  sheet.files["grid.png"] = encode(tile_images(sheet.first_frames(), static_cast<int>(width), 2), "grid.png");
  return sheet;
}

void add_teacher_pictures(SampleSheet& sheet, const Model& model, const SampleRequest& request,
                          const SheetOptions& options, ImageEncoder encode) {
  const SampleSheet taught = draw_sheet(model, request, options, encode);
  const auto adopt = [&](const std::string& file) {
    if (file.empty()) return file;
    sheet.files["teacher." + file] = taught.files.at(file);
    return "teacher." + file;
  };
  for (size_t index = 0; index < request.references.size(); ++index) {
    if (request.references[index].empty()) continue;
    PreviewSample& sample = sheet.index.samples[index];
    sample.teacher_file = adopt(sample.file);
    sample.teacher_state_strip = adopt(sample.state_strip);
    sample.teacher_estimate_strip = adopt(sample.estimate_strip);
    sample.reference_file = "reference." + sample.file;
    const Image shown =
        reduced(model.decode(request.references[index][0].unsqueeze(0))[0], options.longest_frame_side);
    sheet.files[sample.reference_file] = encode(shown, sample.reference_file);
  }
}

int64_t parse_label(const std::string& typed, const ModelDescription& model) {
  const auto number = number_in<int64_t>(typed);
  if (number && *number >= 0 && *number < model.class_count) return *number;
  for (int64_t label = 0; label < model.class_count; ++label) {
    if (lower_ascii(model.class_name(label)) == lower_ascii(typed)) return label;
  }
  const auto near = number ? std::nullopt : closest_match(typed, model.class_names);
  throw InputError(cat("--label must be from 0 to ", model.class_count - 1,
                       model.class_names.empty()
                           ? ""
                           : cat(" or a class's name (", printable(join_some(model.class_names, 12)), ")"),
                       ", but is '", printable(typed), "'.",
                       near ? cat(" Did you mean '", printable(*near), "'?") : ""));
}

std::string picture_stem(int64_t index) {
  return zero_padded(index, 3);
}

int grid_columns(const std::vector<std::string>& captions) {
  const auto square = static_cast<int>(std::ceil(std::sqrt(captions.size())));
  const auto period =
      static_cast<int>(std::find(captions.begin() + 1, captions.end(), captions[0]) - captions.begin());
  const bool repeats = period < std::ssize(captions) && period >= square && period <= 3 * square;
  return repeats ? period : square;
}

}  // namespace calotype
