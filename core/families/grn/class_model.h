#pragma once

#include "core/families/grn/class_network.h"
#include "core/train/model.h"

namespace calotype::grn {

/// Square pictures of classes. Its description's network is a ClassArchitecture.
class ClassModel : public Model {
 public:
  ClassModel(const ModelDescription& description, const Compute& compute,
             std::shared_ptr<Autoencoder> autoencoder);

  const ClassNetwork& network() const { return *network_; }
  Codec codec() const;

  int64_t latent_channels() const override { return network_->architecture().latent_channels(); }
  int64_t size_multiple() const override { return autoencoder().compression(); }
  uint64_t activation_bytes(const Workload& batch) const override;
  std::unique_ptr<TrainingMethod> make_method(const Settings& settings,
                                              const MethodResources& resources) override;
  void check_request(const SampleRequest& request) const override;
  Tensor sample(const SampleRequest& request, const SampleObserver& observer) const override;

 private:
  int64_t side_pixels() const { return network_->side() * size_multiple(); }

  std::shared_ptr<ClassNetwork> network_;
};

}  // namespace calotype::grn
