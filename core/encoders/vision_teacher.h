#pragma once

#include <memory>
#include <string>

#include "core/hub/fetch.h"
#include "core/nn/weights.h"

namespace calotype {

/// A frozen vision encoder that describes each 16 x 16 cell of a picture, for REPA.
class VisionTeacher : public Module {
 public:
  static constexpr int64_t kCell = 16;

  virtual int64_t width() const = 0;

  /// Pictures [3 or 1, 16h, 16w] in [0, 1], of any sizes and on any device -> [sum of h * w, width], fp32, on
  /// the teacher's device: picture after picture, each row-major. Pictures of one size run as a batch.
  Tensor patch_features(const Tensors& pictures) const;

 protected:
  /// Each [B, 3, 16h, 16w], fp32, on the teacher's device -> each [B, h * w, width]
  virtual Tensors batch_features(Tensors batches) const = 0;

  /// Loads every parameter; those named in `exact` in fp32, whatever the placement's dtype.
  void load_frozen(const StoredTensors& stored, const Placement& placement, const std::string& source,
                   const std::vector<std::string>& exact);
  /// [B, 3 or 1, H, W] -> [B, 3, H, W], fp32, on the teacher's device
  Tensor as_input(const Tensor& pictures) const;
  at::ScalarType compute_dtype() const { return placement_.dtype; }

 private:
  Placement placement_;
};

/// DINOv2 (a transformers folder) or RADIO (a .pth.tar, or a folder in its hub form), by path or hub name.
/// Throws what model_files throws, and InputError for any other model.
std::shared_ptr<VisionTeacher> load_vision_teacher(const std::string& path_or_name,
                                                   const Placement& placement,
                                                   const FetchOptions& fetch = {});

}  // namespace calotype
