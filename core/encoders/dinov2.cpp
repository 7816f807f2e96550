#include "core/encoders/dinov2.h"

#include <ATen/core/grad_mode.h>

#include "core/formats/weights.h"

namespace calotype {
namespace {

constexpr const char* kDinov2Positions = "embeddings.position_embeddings";

VitLayout dinov2_layout(const PublishedConfig& config) {
  if (config.text("model_type") != "dinov2") config.refuse("model_type", "dinov2");
  config.choice("hidden_act", {"gelu"});
  const int64_t width = config.size("hidden_size", 1, 65536);
  const int64_t heads = config.size("num_attention_heads", 1, width);
  if (width % heads != 0) config.refuse("num_attention_heads", "a divisor of hidden_size");
  const bool swiglu = config.flag("use_swiglu_ffn", false);
  const auto plain = static_cast<int64_t>(static_cast<double>(width) * config.positive("mlp_ratio", 64, 4.0));
  return {.width = width,
          .depth = config.size("num_hidden_layers", 1, 1024),
          .heads = heads,
          .hidden = swiglu ? (plain * 2 / 3 + 7) / 8 * 8 : plain,
          .epsilon = config.positive("layer_norm_eps", 1, 1e-6),
          .qkv_bias = config.flag("qkv_bias", true),
          .swiglu = swiglu,
          .qkv = {"attention.attention.query", "attention.attention.key", "attention.attention.value"},
          .attention_out = "attention.output.dense",
          .mlp_in = swiglu ? "mlp.weights_in" : "mlp.fc1",
          .mlp_out = swiglu ? "mlp.weights_out" : "mlp.fc2",
          .layer_scales = {"layer_scale1.lambda1", "layer_scale2.lambda1"}};
}

int64_t dinov2_positions(const PublishedConfig& config, int64_t patch_size) {
  const int64_t side = config.size("image_size", patch_size, 65536, 224) / patch_size;
  return 1 + side * side;
}

Tensor imagenet_normalised(const Tensor& pictures) {
  const auto per_channel = [&](at::ArrayRef<float> values) {
    return at::tensor(values).to(pictures.device()).view({3, 1, 1});
  };
  return (pictures - per_channel({0.485F, 0.456F, 0.406F})) / per_channel({0.229F, 0.224F, 0.225F});
}

}  // namespace

Dinov2::Dinov2(const PublishedConfig& config)
    : layout_(dinov2_layout(config)),
      patch_size_(config.size("patch_size", 1, kUsualSide, 14)),
      class_token_(add_parameter("embeddings.cls_token", {1, 1, layout_.width})),
      positions_(add_parameter(kDinov2Positions, {1, dinov2_positions(config, patch_size_), layout_.width})),
      projection_(add<PatchProjection>("embeddings.patch_embeddings.projection",
                                       config.size("num_channels", 3, 3, 3), patch_size_, layout_.width)),
      blocks_(add<VitBlocks>("encoder.layer", layout_)),
      norm_(add<LayerNorm>("layernorm", layout_.width, layout_.epsilon)) {
  if (config.flag("use_mask_token", true))
    add_parameter("embeddings.mask_token", {1, layout_.width});  // unused
}

std::shared_ptr<Dinov2> Dinov2::load(const fs::path& path, const Placement& placement) {
  auto model = std::make_shared<Dinov2>(PublishedConfig::beside(path));
  model->load_frozen(read_weights(path), placement, path.string(), {kDinov2Positions});
  return model;
}

Tensor Dinov2::embed(const Tensor& pixels) const {
  const Tensor patches = patches_of_batch(pixels.to(compute_dtype()), patch_size_);
  const Tensor embedded = projection_.forward(patches.flatten(0, 1)).unflatten(0, {pixels.size(0), -1});
  const Tensor table = positions_.value[0];  // row 0 is the class token's
  const Tensor resized = at::upsample_bicubic2d(table_as_picture(table.slice(0, 1)),
                                                {pixels.size(2) / patch_size_, pixels.size(3) / patch_size_},
                                                /*align_corners=*/false);
  const Tensor placed = (embedded + picture_as_table(resized)).to(compute_dtype());
  return with_learnt_tokens(class_token_.value[0] + table[0], placed);
}

Tensor Dinov2::hidden_states(const Tensor& pixels) const {
  return norm_.forward(blocks_.forward({embed(pixels)})[0]);
}

Tensor Dinov2::cells_to_patches(const Tensor& pictures) const {
  return at::upsample_bicubic2d(
      imagenet_normalised(pictures),
      {pictures.size(2) / kCell * patch_size_, pictures.size(3) / kCell * patch_size_},
      /*align_corners=*/false);
}

Tensors Dinov2::batch_features(Tensors batches) const {
  for (Tensor& batch : batches) batch = embed(cells_to_patches(batch));
  batches = blocks_.forward(std::move(batches));
  for (Tensor& tokens : batches) tokens = norm_.forward(tokens).slice(1, 1);
  return batches;
}

Tensor Dinov2::pooled_features(const Tensor& pictures, int64_t side) const {
  const at::NoGradGuard frozen;
  side = side / patch_size_ * patch_size_;
  const Tensor resized =
      at::_upsample_bicubic2d_aa(as_input(pictures), {side, side}, /*align_corners=*/false);
  // A copy, since a view would keep every patch's features alive.
  return hidden_states(imagenet_normalised(resized.clamp(0, 1))).select(1, 0).to(at::kFloat).clone();
}

}  // namespace calotype
