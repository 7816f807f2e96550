#pragma once

#include <optional>

#include "core/data/views.h"
#include "core/train/model.h"

namespace calotype {

/// A dataset as a model would be trained on it: at the same sizes, in the same colours, with the model's
/// labels.
class RealPictures {
 public:
  /// With `size`, every picture is scaled to cover it and cropped at the centre. Throws InputError.
  RealPictures(const Settings& settings, const Model& model, std::optional<PictureSize> size);

  int64_t size() const { return dataset_.size(); }
  uint64_t fingerprint() const { return dataset_.fingerprint(); }
  std::string name(int64_t index) const { return dataset_.name(index); }
  Image load(int64_t index) const;
  /// The model's label for a picture. If the data has no classes, the model's take turns.
  int64_t label(int64_t index) const;

 private:
  Dataset dataset_;
  Views views_;
  std::optional<PictureSize> size_;
  int channels_;
  int64_t model_classes_;
  std::vector<int64_t> labels_;  // the model's, for each of the data's; empty if it has no classes
};

}  // namespace calotype
