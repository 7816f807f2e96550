#pragma once

#include "core/encoders/byte_encoder.h"
#include "core/families/sana/prompt_encoder.h"
#include "core/families/sana/sprint.h"
#include "core/train/model.h"
#include "core/train/text_states.h"

namespace calotype::sana {

/// A teacher or a student. Its description has
///   network        {"transformer": diffusers' config}
///   text_encoder   {"tokens": T, "path": a pipeline, "instruction": text, "softcap": bool}, without a path
///   for the
///                  built-in one, and without an instruction for a published model
class SanaModel : public Model {
 public:
  SanaModel(const ModelDescription& description, const Compute& compute,
            std::shared_ptr<Autoencoder> autoencoder);

  const Transformer& transformer() const { return *transformer_; }
  /// Once make_method has added Sprint's parts.
  SprintNetworks sprint_networks() const;

  std::string architecture_name() const override { return "Sana"; }
  TextStates* text_states() const override;
  int64_t latent_channels() const override { return transformer_->architecture().channels; }
  int64_t size_multiple() const override { return autoencoder().compression(); }
  uint64_t activation_bytes(const Workload& batch) const override;
  Inheritance inherit(const std::string& role, StoredTensors stored) const override;
  std::unique_ptr<TrainingMethod> make_method(const Settings& settings,
                                              const MethodResources& resources) override;
  void check_request(const SampleRequest& request) const override;
  std::vector<std::string> warnings_for(const SampleRequest& request) const override;
  Tensor sample(const SampleRequest& request, const SampleObserver& observer) const override;
  Image fitted(Image picture, const SampleRequest& request) const override;

 private:
  bool is_student() const { return transformer_->architecture().embeds_guidance; }
  Reading own_reading() const;
  Reading reading_for(const SampleRequest& request) const;
  const PromptEncoder& prompt_encoder() const;
  TextStates states_under(const Reading& reading) const;
  Text read_prompts(const std::vector<std::string>& prompts, const Reading& reading, Pass& pass) const;
  /// Returns its defaults for sampling.
  Json add_teacher(const Settings& settings, const MethodResources& resources);
  std::unique_ptr<TrainingMethod> make_sprint(const Settings& settings, const MethodResources& resources,
                                              PromptReader reader);

  std::shared_ptr<Transformer> transformer_;
  std::shared_ptr<ByteEncoder> byte_encoder_;
  std::shared_ptr<Transformer> teacher_;
  std::shared_ptr<LogVariance> log_variance_;
  std::shared_ptr<Discriminator> discriminator_;
  mutable std::optional<PromptEncoder> prompt_encoder_;  ///< opened at first use: exporting needs none
  mutable std::optional<TextStates> text_states_;
};

/// Of a model's description.
Architecture architecture_of(const ModelDescription& description);
/// Why a network of this shape cannot be distilled, with the remedy, as the rest of a sentence about it.
std::optional<std::string> flaw_as_teacher(const Architecture& architecture);

}  // namespace calotype::sana
