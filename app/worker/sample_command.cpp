#include <charconv>
#include <iostream>

#include "app/worker/commands.h"
#include "app/worker/model_request.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/data/layout/reference.h"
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

SampleRequest pictures_asked_for(const WorkerRequest& request, const RequestedModel& requested) {
  const Model& model = *requested.model;
  if (request.has("image") && !model.takes_references())
    throw InputError("This model does not edit pictures. Leave out --image.");
  std::optional<PictureSize> first_size;
  Tensors references;
  for (const std::string& file : request.all("image")) {
    const Image picture = read_reference(resolve_path(file), static_cast<int>(model.size_multiple()),
                                         static_cast<int>(model.autoencoder().image_channels()));
    if (!first_size) first_size = {picture.width, picture.height};
    references.push_back(model.autoencoder().encode(to_signed_unit(to_tensor(picture)).unsqueeze(0))[0]);
  }
  SampleRequest sample = requested.sample_request(request, first_size);
  if (model.description().class_count > 0) {
    sample.labels = labels_asked_for(request, model.description());
    return sample;
  }
  sample.prompts = prompts_asked_for(request);
  sample.negative = request.get("negative");
  sample.references.assign(sample.prompts.size(), references);
  model.check_request(sample);
  return sample;
}

bool names_a_file(const fs::path& out) {
  if (fs::is_directory(out)) return false;
  const std::string extension = lower_ascii(out.extension().string());
  for (const char* other : {".mp4", ".gif", ".webm", ".mov", ".bmp", ".tif", ".tiff", ".avif"}) {
    if (extension == other)
      throw InputError(cat("--out cannot be a ", extension, " file. Use .png, .jpg, .webp or a folder."));
  }
  return is_writable_image_name(out);
}

}  // namespace

int sample_command(const WorkerRequest& request) {
  const fs::path out = resolve_path(request.get("out"));
  const bool is_one_file = names_a_file(out);
  const RequestedModel requested(request);
  const SampleRequest sample = pictures_asked_for(request, requested);
  const std::optional<std::string> trajectory = request.find("trajectory");
  prepare_folder(is_one_file ? out.parent_path() : out, "--out");
  if (trajectory) prepare_folder(resolve_path(*trajectory), "--trajectory");

  ProgressBar bar;
  const SheetOptions options{
      .trajectory_frames = trajectory ? std::numeric_limits<int64_t>::max() : 0,
      .observer = [&](const SamplerStep& step) { bar.show("Sampling", step.done, step.total, ""); }};
  const SampleSheet sheet = draw_sheet(*requested.model, sample, options, encode_image);
  bar.finish();

  if (trajectory) sheet.write(resolve_path(*trajectory));
  if (is_one_file) {
    // With several labels or prompts and several pictures of each, a row for each.
    const int64_t count = std::stoll(request.find("count").value_or("1"));
    const bool has_rows = count > 1 && sample.count() > count;
    const auto columns = static_cast<int>(has_rows ? count : sheet.index.columns);
    write_file_atomically(out, encode_image(tile_images(sheet.pictures, columns, 2), out));
  } else {
    for (const PreviewSample& picture : sheet.index.samples)
      write_file_atomically(out / picture.file, sheet.files.at(picture.file));
    if (const std::string next = picture_stem(sample.count()) + ".png"; fs::exists(out / next))
      std::cerr << cat("warning: ", next, " and any later pictures in ", out.string(),
                       " are from an earlier draw.\n");
  }
  std::cout << "Wrote " << counted(std::ssize(sheet.pictures), "picture") << " to " << out.string() << "\n";
  return kExitDone;
}

}  // namespace calotype
