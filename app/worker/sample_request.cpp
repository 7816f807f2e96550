#include "app/worker/sample_request.h"

#include <charconv>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/data/layout/reference.h"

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

}  // namespace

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

}  // namespace calotype
