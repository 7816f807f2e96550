#include "core/eval/real_pictures.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/data/shots.h"
#include "core/data/sources/parallel.h"

namespace calotype {
namespace {

/// By name where both have names, else by number.
std::vector<int64_t> match_classes(const Dataset& dataset, const ModelDescription& model,
                                   const Settings& settings) {
  std::vector<int64_t> labels;
  const std::vector<std::string>& names = dataset.class_names();
  const bool by_name = !names.empty() && !model.class_names.empty();
  if (model.class_count <= 1) return labels;
  for (int64_t label = 0; label < dataset.class_count(); ++label) {
    const int64_t found =
        by_name ? std::ranges::find(model.class_names, names[label]) - model.class_names.begin() : label;
    const bool is_known = found < (by_name ? std::ssize(model.class_names) : model.class_count);
    if (dataset.class_count() == 1 && !(by_name && is_known)) break;
    if (!is_known) {
      settings.refuse("data.path",
                      cat("has the class ", by_name ? cat("'", printable(names[label]), "'") : cat(label),
                          ", which the model cannot draw. Give data with the model's classes"));
    }
    labels.push_back(found);
  }
  return labels;
}

}  // namespace

RealPictures::RealPictures(const Settings& settings, const Model& model, std::optional<PictureSize> size,
                           const ReportProgress& progress)
    : dataset_(settings, {.progress = progress}),
      views_(dataset_, model.size_multiple(), settings, model.autoencoder().frame_stride()),
      size_(size),
      channels_(static_cast<int>(model.autoencoder().image_channels())),
      model_classes_(std::max<int64_t>(1, model.description().class_count)),
      labels_(match_classes(dataset_, model.description(), settings)) {
  for (int64_t at = 0; at < dataset_.size(); ++at) {
    if (!dataset_.sample(at).held_out) trained_.push_back(at);
  }
  if (trained_.size() < 2)
    settings.refuse("data.path", "must have at least 2 pictures to compare samples with");
}

PictureSize RealPictures::size_of_picture(int64_t index) const {
  const Size trained = views_.framing(view_of(index)).target;
  return size_.value_or(PictureSize{trained.width, trained.height});
}

Image RealPictures::load(int64_t index) const {
  Image picture = render_shot(views_, {view_of(index)}, channels_).colour;
  if (!size_) return picture;
  const Size wanted = {static_cast<int>(size_->width), static_cast<int>(size_->height)};
  return apply_framing(picture, bucket_framing(size_of(picture), wanted), 0.5);
}

std::vector<Image> RealPictures::load(const std::vector<int64_t>& indices) const {
  std::vector<Image> pictures(indices.size());
  parallel_for(
      indices.size(), usable_cores(),
      [&](size_t i, const std::stop_token& /*stop*/) { pictures[i] = load(indices[i]); },
      [](size_t /*done*/) {});
  return pictures;
}

int64_t RealPictures::label(int64_t index) const {
  return labels_.empty() ? index % model_classes_ : labels_[dataset_.label(trained_[index])];
}

}  // namespace calotype
