#pragma once

#include <optional>

#include "core/data/shots.h"
#include "core/train/model.h"

namespace calotype {

/// A dataset as a model would be trained on it: at the same sizes, in the same colours, with the model's
/// labels, and without the samples that it holds out.
class RealPictures {
 public:
  /// With `size`, every picture is scaled to cover it and cropped at the centre. Throws InputError.
  RealPictures(const Settings& settings, const Model& model, std::optional<PictureSize> size,
               const ReportProgress& progress);

  int64_t size() const { return std::ssize(trained_); }
  uint64_t fingerprint() const { return dataset_.fingerprint(); }
  std::string name(int64_t index) const { return dataset_.name(trained_[index]); }
  PictureSize size_of_picture(int64_t index) const;
  Image load(int64_t index) const;
  /// Decodes on every core.
  std::vector<Image> load(const std::vector<int64_t>& indices) const;
  /// The model's label for a picture. If the data has no classes, the model's take turns.
  int64_t label(int64_t index) const;
  std::string caption(int64_t index) const { return first_caption(dataset_, trained_[index]); }

 private:
  View view_of(int64_t index) const { return trained_[index] * views_.per_sample(); }

  Dataset dataset_;
  Views views_;
  std::vector<int64_t> trained_;  // the samples that are not held out
  std::optional<PictureSize> size_;
  int channels_;
  int64_t model_classes_;
  std::vector<int64_t> labels_;  // the model's, for each of the data's; empty if it has no classes
};

}  // namespace calotype
