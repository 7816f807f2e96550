#pragma once

#include "core/encoders/byte_encoder.h"
#include "core/families/flux2/sampler.h"
#include "core/train/text_states.h"

namespace calotype::flux2 {

/// Its description has
///   network        {"transformer": diffusers' config, "is_distilled": bool}
///   text_encoder   {"tokens": T, "path": a pipeline}, or without a path for the built-in one
class Flux2Model : public Model {
 public:
  Flux2Model(const ModelDescription& description, const Compute& compute,
             std::shared_ptr<Autoencoder> autoencoder);

  const Transformer& transformer() const { return *transformer_; }
  /// For examples whose references are of the same sizes.
  Conditioning conditioning(const std::vector<std::string>& prompts, const std::vector<Tensors>& references,
                            Pass& pass) const;
  /// A pass like `pass`, with the teacher's adapter in place of the student's.
  Pass teacher_pass(Pass pass) const;

  NativeLayers native_layers() const override;
  std::string architecture_name() const override;
  bool takes_references() const override { return true; }
  TextStates* text_states() const override;
  int64_t latent_channels() const override { return transformer_->architecture().channels; }
  int64_t size_multiple() const override { return autoencoder().compression(); }
  uint64_t activation_bytes(const Workload& batch) const override;
  std::unique_ptr<TrainingMethod> make_method(const Settings& settings,
                                              const MethodResources& resources) override;
  void check_request(const SampleRequest& request) const override;
  Tensor sample(const SampleRequest& request, const SampleObserver& observer) const override;

 private:
  int64_t text_tokens() const { return description().text_encoder.at("tokens"); }
  bool is_distilled() const { return description().network.at("is_distilled"); }
  Tensor encode(const std::vector<std::string>& prompts, Pass& pass) const;

  std::shared_ptr<Transformer> transformer_;
  std::shared_ptr<ByteEncoder> byte_encoder_;
  mutable std::optional<TextStates> text_states_;  ///< opened at first use: exporting needs none
  ActiveAdapters teacher_;
};

bool have_same_sizes(const Tensors& first, const Tensors& second);

}  // namespace calotype::flux2
