#pragma once

#include "core/encoders/vision_teacher.h"
#include "core/encoders/vit.h"
#include "core/formats/published_config.h"

namespace calotype {

struct RadioConfig {
  int64_t width = 0;
  int64_t depth = 0;
  int64_t heads = 0;
  int64_t grid = 0;           ///< side of the table of positions
  int64_t learnt_tokens = 0;  ///< summaries and registers
  bool final_norm = false;

  /// From the arguments of the authors' trainer, which a checkpoint carries. Throws InputError.
  static RadioConfig read(const PublishedConfig& args);
};

/// RADIO v2.5 (Heinrich et al., arXiv 2412.07679) as NiT was trained against it: the backbone alone, with no
/// adaptor heads and no feature normaliser.
class Radio : public VisionTeacher {
 public:
  explicit Radio(const RadioConfig& config);
  /// `stored` has the names of a .pth.tar or of the hub form. Its shapes outrank `args`. Throws InputError.
  static std::shared_ptr<Radio> load(const PublishedConfig& args, const StoredTensors& stored,
                                     const Placement& placement, const std::string& source);

  int64_t width() const override { return width_; }
  /// [rows * columns, width], fp32
  Tensor positions(int64_t rows, int64_t columns) const;

 private:
  Tensors batch_features(Tensors batches) const override;

  int64_t width_;
  Parameter& mean_;
  Parameter& deviation_;
  Linear& embedder_;
  Parameter& positions_;
  Parameter& learnt_tokens_;
  VitBlocks& blocks_;
  LayerNorm* norm_;
};

}  // namespace calotype
