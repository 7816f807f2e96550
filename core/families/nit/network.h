#pragma once

#include <vector>

#include "core/families/nit/architecture.h"
#include "core/nn/attention.h"
#include "core/nn/block_runner.h"
#include "core/nn/embeddings.h"
#include "core/nn/layers.h"

// The native-resolution diffusion transformer (Wang et al., arXiv 2506.03131), under its checkpoints' names.
// A pack holds B pictures as N tokens of width D.
namespace calotype::nit {

/// A picture's size in tokens.
struct Grid {
  int64_t rows = 0;
  int64_t columns = 0;

  bool operator==(const Grid&) const = default;
};

/// What blocks need to know of a pack and its pass.
struct Layout {
  Layout(const std::vector<Grid>& grids, const Architecture& architecture, at::Device device);

  /// [N, H, d]
  Tensor rotate(const Tensor& x) const;

  Packing packing;
  RotaryTable rotary;  ///< of one picture, if all have one grid
  ActiveAdapters adapters;
};

/// Linear, SiLU, Linear... under the indices that they have in a torch Sequential.
class SiluStack : public Module {
 public:
  SiluStack(const std::vector<int64_t>& widths, Init init);
  Tensor forward(const Tensor& x, const ActiveAdapters& adapters = {}) const;

 private:
  std::vector<const Linear*> layers_;
};

/// adaLN-Zero: from a picture's condition (after its SiLU) to its shifts, scales and gates. Starts at zero.
/// They are computed for each picture and then spread over its tokens: the authors' function at a fraction of
/// the work.
class Modulation : public Module {
 public:
  /// `rank` 0 is a full matrix.
  Modulation(int64_t width, int64_t vectors, int64_t rank);
  /// condition [B, D] -> [B, vectors D]
  Tensor rows(const Tensor& condition, const Layout& layout) const;
  /// -> `vectors` tensors that broadcast against packing.grouped(tokens)
  Tensors spread(const Tensor& rows, const Layout& layout) const;
  Tensors forward(const Tensor& condition, const Layout& layout) const {
    return spread(rows(condition, layout), layout);
  }

 private:
  int64_t vectors_;
  std::vector<const Linear*> layers_;
};

class Attention : public Module {
 public:
  explicit Attention(const Architecture& architecture);
  /// [N, D] -> [N, D]
  Tensor forward(const Tensor& tokens, const Layout& layout) const;
  fused::Chain::Link forward(fused::Chain& chain, fused::Chain::Link tokens, const Layout& layout) const;

 private:
  int64_t heads_;
  const Linear& qkv_;
  const LayerNorm* query_norm_ = nullptr;
  const LayerNorm* key_norm_ = nullptr;
  const Linear& output_;
};

class Block : public Module {
 public:
  explicit Block(const Architecture& architecture);
  /// tokens [N, D], condition [B, D] -> [N, D]
  Tensor forward(const Tensor& tokens, const Tensor& condition, const Layout& layout) const;
  /// The attention branch before its gate, [N, D].
  Tensor attend(const Tensor& tokens, const Tensors& modulation, const Layout& layout) const;
  const Modulation& modulation() const { return modulation_; }

 private:
  /// The same as forward(), for small pictures of one size in a narrow network.
  std::optional<Tensor> chained(const Tensor& tokens, const Tensor& vectors, const Layout& layout) const;

  const Attention& attention_;
  const Linear& expand_;
  const Linear& contract_;
  const Modulation& modulation_;
};

class Network : public Module {
 public:
  explicit Network(Architecture architecture);

  /// patches [N, C, p, p], times [B] in [0, 1], labels [B] -> velocity [N, C, p, p], fp32
  Tensor forward(const Tensor& patches, const Tensor& times, const Tensor& labels,
                 const std::vector<Grid>& grids, Pass& pass) const;

  Tensor embed_patches(const Tensor& patches) const { return patch_embedder_.forward(patches); }
  Tensor embed_times(const Tensor& times, const ActiveAdapters& adapters = {}) const;
  /// The output of projected_block(), [N, D] -> [N, z_dim], to be aligned with a teacher's features.
  Tensor project(const Tensor& features) const { return projector_->forward(features); }

  /// Gives a network without a projector one for a teacher of this width. It has no storage yet.
  void add_projector(int64_t teacher_width);

  const Architecture& architecture() const { return architecture_; }
  const Block& block(int64_t index) const { return *blocks_.at(index); }
  const Block& projected_block() const { return block(architecture_.encoder_depth - 1); }

 private:
  std::shared_ptr<const Layout> layout_for(const std::vector<Grid>& grids, const Pass& pass) const;

  Architecture architecture_;
  const PatchProjection& patch_embedder_;
  const SiluStack& time_embedder_;
  const Embedding& label_embedder_;
  const SiluStack* projector_ = nullptr;
  std::vector<const Block*> blocks_;
  const Linear* output_ = nullptr;
  const Modulation* output_modulation_ = nullptr;
  // The last pack's, since most are like the one before.
  mutable std::vector<Grid> last_grids_;
  mutable std::optional<Layout> last_layout_;
};

}  // namespace calotype::nit
