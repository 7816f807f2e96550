#pragma once

#include "core/encoders/vision_teacher.h"
#include "core/encoders/vit.h"
#include "core/formats/published_config.h"

namespace calotype {

/// DINOv2 (Oquab et al., arXiv 2304.07193) in the layout of transformers.
class Dinov2 : public VisionTeacher {
 public:
  explicit Dinov2(const PublishedConfig& config);
  /// From a local folder. Throws InputError.
  static std::shared_ptr<Dinov2> load(const fs::path& path, const Placement& placement);

  int64_t width() const override { return layout_.width; }

  /// The size at which generators are commonly compared.
  static constexpr int64_t kUsualSide = 224;
  int64_t patch_size() const { return patch_size_; }

  /// The class token of pictures resized to a square of `side`, rounded down to whole patches.
  /// [B, 3 or 1, H, W] in [0, 1], on any device -> [B, width], fp32
  Tensor pooled_features(const Tensor& pictures, int64_t side = kUsualSide) const;

  /// REPA's input: normalised, then resized so that each 16 x 16 cell is one patch.
  Tensor cells_to_patches(const Tensor& pictures) const;
  /// Normalised pixels [B, 3, h * p, w * p] -> [B, 1 + h * w, width], the class token first.
  Tensor hidden_states(const Tensor& pixels) const;

 private:
  Tensors batch_features(Tensors batches) const override;
  Tensor embed(const Tensor& pixels) const;

  VitLayout layout_;
  int64_t patch_size_;
  Parameter& class_token_;
  Parameter& positions_;
  PatchProjection& projection_;
  VitBlocks& blocks_;
  LayerNorm& norm_;
};

}  // namespace calotype
