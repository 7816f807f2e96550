#pragma once

#include "core/encoders/byte_encoder.h"
#include "core/families/wan/layouts.h"
#include "core/families/wan/spec.h"
#include "core/families/wan/transformer.h"
#include "core/train/t5_prompts.h"
#include "core/train/text_states.h"

namespace calotype::wan {

/// What a batch of clips is generated from.
struct Conditioning {
  Tensor text;     ///< [B, T, text_width]
  Tensor opening;  ///< for i2v, what opening_channels gives
  Tensor given;    ///< for ti2v, [B, f]: true for a latent frame that is clean. It may be undefined.
};

/// [B] or [B, f] -> [B, 1, 1 or f, 1, 1]
inline Tensor over_cells(const Tensor& values) {
  return values.view({values.size(0), 1, -1, 1, 1});
}

/// The latents [B, C, f, h, w] of clips that are grey but for their given frames, after a mask of those
/// frames. -> [B, stride + C, f, h, w]
Tensor opening_channels(const Tensor& latents, int64_t frame_stride, bool has_last_frame = false);

/// Its description has
///   network        see Network
///   text_encoder   {"tokens": T, "path": a model's folder}, or without a path for the built-in one
class WanModel : public Model {
 public:
  WanModel(const ModelDescription& description, const Compute& compute,
           std::shared_ptr<Autoencoder> autoencoder);

  const Network& network() const { return network_; }
  /// [B, T, text_width], with zeros for padding. A trained encoder's dropout takes a seed for each prompt.
  Tensor encode_text(const std::vector<std::string>& prompts, Pass& pass,
                     const std::vector<uint64_t>& dropout_seeds = {}) const;
  /// An expert's velocity, in fp32. timesteps [B]
  Tensor predict(const std::string& role, const Tensor& latents, const Tensor& timesteps,
                 const Conditioning& conditioning, Pass& pass) const;

  std::vector<Expert> experts() const override;
  NativeLayers native_layers() const override;
  std::string architecture_name() const override;
  FirstFrame first_frame() const override;
  Tensors encode_pictures(const std::vector<Image>& pictures, const SampleRequest& request) const override;
  TextStates* text_states() const override;
  int64_t latent_channels() const override { return network_.architecture.channels; }
  int64_t size_multiple() const override { return kPatch * autoencoder().compression(); }
  uint64_t activation_bytes(const Workload& batch) const override;
  std::unique_ptr<TrainingMethod> make_method(const Settings& settings,
                                              const MethodResources& resources) override;
  void check_request(const SampleRequest& request) const override;
  Tensor sample(const SampleRequest& request, const SampleObserver& observer) const override;

 private:
  int64_t text_tokens() const { return description().text_encoder.at("tokens"); }
  const PromptEncoder& prompt_encoder() const;
  void unfreeze_encoder(const std::string& role, const Settings& settings);
  /// Like predict, a few clips at a time. `text` may have one row for all.
  Tensor predict_in_groups(const std::string& role, const Tensor& latents, double timestep,
                           const Conditioning& conditioning, Pass& pass) const;

  Network network_;
  std::map<std::string, std::shared_ptr<Transformer>> transformers_;  ///< by role
  std::shared_ptr<ByteEncoder> byte_encoder_;
  std::shared_ptr<T5Encoder> trained_t5_;
  mutable std::optional<PromptEncoder> prompt_encoder_;  ///< opened at first use: exporting a LoRA needs none
  mutable std::optional<TextStates> text_states_;
};

}  // namespace calotype::wan
