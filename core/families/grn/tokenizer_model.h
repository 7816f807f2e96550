#pragma once

#include "core/encoders/grn_tokenizer.h"
#include "core/encoders/hbq.h"
#include "core/train/model.h"

namespace calotype::grn {

/// A model that is nothing but its autoencoder. Its description has
///   network       {"kind": "tokenizer", "hbq_round": M, "quantise": whether it rounds at all}
///   autoencoder   the sizes of a new one, or the path of the one that it started from
class TokenizerModel : public Model {
 public:
  /// Throws InputError if the autoencoder is of another kind.
  TokenizerModel(const ModelDescription& description, const Compute& compute,
                 std::shared_ptr<Autoencoder> autoencoder);

  const GrnTokenizer& tokenizer() const { return static_cast<const GrnTokenizer&>(autoencoder()); }
  Hbq quantiser() const { return {description().network.at("hbq_round")}; }
  /// What the decoder is given for the encoder's latents. Gradients pass.
  Tensor rounded(const Tensor& latents) const;

  bool reconstructs() const override { return true; }
  int64_t latent_channels() const override { return autoencoder().latent_channels(); }
  int64_t size_multiple() const override { return autoencoder().compression(); }
  uint64_t activation_bytes(const Workload& batch) const override;
  std::unique_ptr<TrainingMethod> make_method(const Settings& settings,
                                              const MethodResources& resources) override;
  void check_request(const SampleRequest& /*request*/) const override {}
  Tensor sample(const SampleRequest& request, const SampleObserver& observer) const override;
};

/// As Family::design, encoder_weights and export_model.
void design_tokenizer(ModelDescription& description, const Settings& settings);
PartWeights pretrained_tokenizer(const ModelDescription& description, const FetchOptions& fetch);
void write_tokenizer(const ModelSource& source, const ExportTarget& target);

}  // namespace calotype::grn
