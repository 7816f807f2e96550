#include "core/encoders/dc_ae.h"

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
    : PublishedAutoencoder(config.compression(), tiling),
      config_(config),
      encoder_(add<DcAeEncoder>("encoder", config)),
      decoder_(add<DcAeDecoder>("decoder", config)) {}

Json DcAe::description(const std::string& path, std::optional<Tiling> tiling) {
  Json description = {{"type", "dc-ae"}, {"path", path}};
  if (tiling) description.update({{"tile_size", tiling->size}, {"tile_stride", tiling->stride}});
  return description;
}

std::shared_ptr<DcAe> DcAe::load(const fs::path& path, const Placement& placement,
                                 std::optional<Tiling> tiling, const Json& description) {
  auto model = std::make_shared<DcAe>(DcAeConfig::read(PublishedConfig::beside(path)), tiling);
  model->load_from(read_weights(path), path, placement, description);
  return model;
}

std::string DcAe::encoding_settings() const {
  Json settings = {config_.scaling_factor, config_.head_size, config_.encoder.shuffles,
                   config_.encoder.latent_shortcut};
  for (const DcAeStageConfig& stage : config_.encoder.stages)
    settings.push_back({stage.batch_norm, stage.relu});
  if (tiling()) settings.push_back({tiling()->size, tiling()->stride});
  return to_json_text(settings);
}

Tensor DcAe::encode(const Tensor& pixels) const {
  return run_encoder(pixels, [&](const Tensor& x) { return encoder_.forward(x); }) * config_.scaling_factor;
}

Tensor DcAe::decode(const Tensor& latents) const {
  return run_decoder(latents.to(at::kFloat) / config_.scaling_factor,
                     [&](const Tensor& z) { return decoder_.forward(z); });
}

}  // namespace calotype
