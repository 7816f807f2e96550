#pragma once

#include "core/encoders/byte_encoder.h"
#include "core/families/grn/text_network.h"
#include "core/train/model.h"
#include "core/train/t5_prompts.h"

namespace calotype::grn {

enum class Task { TextToImage, TextToVideo, ImageToVideo };

/// Pictures and clips from prompts. Its description has
///   network        a TextArchitecture
///   text_encoder   {"tokens": the most, "path": a folder or a hub name}, or without a path for the built-in
///   one
class TextModel : public Model {
 public:
  TextModel(const ModelDescription& description, const Compute& compute,
            std::shared_ptr<Autoencoder> autoencoder);

  const TextNetwork& network() const { return *network_; }
  Codec codec() const;
  /// With the task's tag in front, unless it has a tag, is empty, or is for a model that knows none.
  std::string tagged(const std::string& prompt, Task task) const;
  /// [its tokens, text_channels] for each prompt, on any one device. There is no padding.
  Tensors encode_text(const std::vector<std::string>& prompts, Pass& pass) const;

  FirstFrame first_frame() const override { return FirstFrame::Optional; }
  Tensors encode_pictures(const std::vector<Image>& pictures, const SampleRequest& request) const override;
  TextStates* text_states() const override;
  int64_t latent_channels() const override { return network_->architecture().latent_channels; }
  int64_t size_multiple() const override { return autoencoder().compression(); }
  uint64_t activation_bytes(const Workload& batch) const override;
  std::unique_ptr<TrainingMethod> make_method(const Settings& settings,
                                              const MethodResources& resources) override;
  void check_request(const SampleRequest& request) const override;
  Tensor sample(const SampleRequest& request, const SampleObserver& observer) const override;

 private:
  Grid grid_for(const SampleRequest& request) const;

  std::shared_ptr<TextNetwork> network_;
  std::shared_ptr<ByteEncoder> byte_encoder_;
  mutable std::optional<PromptEncoder> prompt_encoder_;  ///< opened at first use: exporting a LoRA needs none
  mutable std::optional<TextStates> text_states_;
};

}  // namespace calotype::grn
