#include "core/encoders/dc_ae.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/weights.h"

namespace calotype {

DcAeEncoder::DcAeEncoder(const DcAeConfig& config)
    : shortcut_channels_(config.encoder.latent_shortcut ? config.latent_channels : 0),
      conv_out_(add<Conv2d>("conv_out", config.encoder.stages.back().width, config.latent_channels, 3)) {
  const std::vector<DcAeStageConfig>& stages = config.encoder.stages;
  const bool shuffles = config.encoder.shuffles;
  if (stages[0].blocks > 0) {
    conv_in_ = &add<Conv2d>("conv_in", config.image_channels, stages[0].width, 3);
  } else {
    down_in_ = &add<dc_ae::Down>(
        "conv_in", dc_ae::Resampling{config.image_channels, stages[1].width, shuffles, /*shortcut=*/false});
  }
  for (size_t i = 0; i < stages.size(); ++i) {
    auto& stage = add<dc_ae::Stage>(cat("down_blocks.", i));
    stage.append_blocks(stages[i], config.head_size);
    if (stages[i].blocks > 0 && i + 1 < stages.size()) {
      stage.append<dc_ae::Down>(dc_ae::Resampling{stages[i].width, stages[i + 1].width, shuffles});
    }
    stages_.push_back(&stage);
  }
}

Tensor DcAeEncoder::through_stage(const Tensor& pixels, size_t last) const {
  Tensor x = conv_in_ != nullptr ? conv_in_->forward(pixels) : down_in_->forward(pixels);
  for (size_t i = 0; i <= last; ++i) x = stages_[i]->forward(x);
  return x;
}

Tensor DcAeEncoder::forward(const Tensor& pixels) const {
  const Tensor x = through_stage(pixels, stages_.size() - 1);
  const Tensor latents = conv_out_.forward(x);
  return shortcut_channels_ > 0 ? latents + dc_ae::average_channels(x, shortcut_channels_) : latents;
}

DcAeDecoder::DcAeDecoder(const DcAeConfig& config)
    : shortcut_channels_(config.decoder.latent_shortcut ? config.decoder.stages.back().width : 0),
      relu_(config.relu_before_output),
      conv_in_(add<Conv2d>("conv_in", config.latent_channels, config.decoder.stages.back().width, 3)) {
  const std::vector<DcAeStageConfig>& stages = config.decoder.stages;
  const bool shuffles = config.decoder.shuffles;
  for (size_t i = 0; i < stages.size(); ++i) {
    auto& stage = add<dc_ae::Stage>(cat("up_blocks.", i));
    if (stages[i].blocks > 0 && i + 1 < stages.size()) {
      stage.append<dc_ae::Up>(dc_ae::Resampling{stages[i + 1].width, stages[i].width, shuffles});
    }
    stage.append_blocks(stages[i], config.head_size);
    stages_.push_back(&stage);
  }
  const int64_t width = stages[stages[0].blocks > 0 ? 0 : 1].width;
  norm_out_ = &add<ChannelNorm>("norm_out", ChannelNorm::Kind::Rms, width, dc_ae::kEpsilon);
  if (stages[0].blocks > 0) {
    conv_out_ = &add<Conv2d>("conv_out", width, config.image_channels, 3);
  } else {
    up_out_ = &add<dc_ae::Up>("conv_out",
                              dc_ae::Resampling{width, config.image_channels, shuffles, /*shortcut=*/false});
  }
}

Tensor DcAeDecoder::through_stage(const Tensor& latents, size_t last) const {
  Tensor x = conv_in_.forward(latents);
  if (shortcut_channels_ > 0) x = x + dc_ae::repeat_channels(latents, shortcut_channels_);
  for (size_t i = stages_.size(); i-- > last;) x = stages_[i]->forward(x);
  return x;
}

Tensor DcAeDecoder::forward(const Tensor& latents) const {
  Tensor x = norm_out_->forward(through_stage(latents, 0));
  x = relu_ ? at::relu(x) : at::silu(x);
  return conv_out_ != nullptr ? conv_out_->forward(x) : up_out_->forward(x);
}

DcAe::DcAe(const DcAeConfig& config, std::optional<Tiling> tiling)
    : config_(config),
      tiling_(tiling),
      encoder_(add<DcAeEncoder>("encoder", config)),
      decoder_(add<DcAeDecoder>("decoder", config)) {
  const int64_t cell = config.compression();
  if (tiling && (tiling->stride <= 0 || tiling->stride > tiling->size || tiling->size % cell != 0 ||
                 tiling->stride % cell != 0)) {
    throw InputError(cat("The autoencoder cannot use tiles of ", tiling->size, " pixels every ",
                         tiling->stride, ". Both must be multiples of ", cell,
                         ", and the stride at most the tile's size."));
  }
}

Json DcAe::description(const std::string& path, std::optional<Tiling> tiling) {
  Json description = {{"type", "dc-ae"}, {"path", path}};
  if (tiling) description.update({{"tile_size", tiling->size}, {"tile_stride", tiling->stride}});
  return description;
}

std::shared_ptr<DcAe> DcAe::load(const fs::path& path, const Placement& placement,
                                 std::optional<Tiling> tiling) {
  auto model = std::make_shared<DcAe>(DcAeConfig::read(PublishedConfig::beside(path)), tiling);
  model->stored_ = read_weights(path);
  // Its activations overflow fp16.
  model->placement_ = {placement.device, placement.dtype == at::kHalf ? at::kFloat : placement.dtype};
  load_weights(*model, model->stored_, model->placement_, path.string());
  return model;
}

void DcAe::ensure_loaded(Module& half, std::string_view prefix) const {
  const std::scoped_lock lock(loading_);
  if (half.parameters().front().parameter->value.defined()) return;
  load_weights(half, tensors_under(stored_, prefix), placement_, "The autoencoder");
}

std::string DcAe::encoding_settings() const {
  Json settings = {config_.scaling_factor, config_.head_size, config_.encoder.shuffles,
                   config_.encoder.latent_shortcut};
  for (const DcAeStageConfig& stage : config_.encoder.stages)
    settings.push_back({stage.batch_norm, stage.relu});
  if (tiling_) settings.push_back({tiling_->size, tiling_->stride});
  return to_json_text(settings);
}

Tensor DcAe::encode(const Tensor& pixels) const {
  if (pixels.size(2) % compression() != 0 || pixels.size(3) % compression() != 0) {
    throw InputError(cat("The autoencoder needs sides that are multiples of ", compression(), ", not ",
                         pixels.size(3), " x ", pixels.size(2), "."));
  }
  ensure_loaded(encoder_, "encoder.");
  const auto whole = [&](const Tensor& x) { return encoder_.forward(placed(x)).to(at::kFloat); };
  return (tiling_ ? map_in_tiles(pixels, *tiling_, in_cells(), whole) : whole(pixels)) *
         config_.scaling_factor;
}

Tensor DcAe::decode(const Tensor& latents) const {
  ensure_loaded(decoder_, "decoder.");
  const Tensor unscaled = latents.to(at::kFloat) / config_.scaling_factor;
  const auto whole = [&](const Tensor& z) { return decoder_.forward(placed(z)).to(at::kFloat); };
  return tiling_ ? map_in_tiles(unscaled, in_cells(), *tiling_, whole) : whole(unscaled);
}

}  // namespace calotype
