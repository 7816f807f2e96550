#include "core/families/grn/class_model.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/families/grn/refine.h"
#include "core/families/grn/sampler.h"
#include "core/families/shared/model_parts.h"

namespace calotype::grn {
namespace {

class ClassMethod : public RefineMethod {
 public:
  ClassMethod(const ClassModel& model, RefineOptions options)
      : RefineMethod(model.codec(), options), network_(model.network()) {}

 private:
  /// A stand-in has a single cell.
  Tensor latent_of(const Example& example) const override {
    return example.latent.expand({-1, network_.side(), network_.side()});
  }

  Prediction predict(const Batch& batch, const Corrupted& input, StepContext& context) const override {
    std::vector<int64_t> labels(batch.examples.size());
    std::ranges::transform(batch.examples, labels.begin(), &Example::label);
    const Tensor shown = at::tensor(labels)
                             .to(context.pass().device)
                             .masked_fill(context.uniform("class dropout") < options().class_dropout,
                                          network_.architecture().class_num);
    return {network_.forward(input.digits, input.drawn_shares, shown, context.pass()), input.drawn_shares};
  }

  const ClassNetwork& network_;
};

}  // namespace

ClassModel::ClassModel(const ModelDescription& description, const Compute& compute,
                       std::shared_ptr<Autoencoder> autoencoder)
    : Model(description, compute, std::move(autoencoder)) {
  const auto sizes = ClassArchitecture::from_json(description.network, "the model's description");
  network_ = std::make_shared<ClassNetwork>(
      sizes, std::max<int64_t>(1, sizes.img_size / ClassModel::size_multiple()));
  add_part(kPredictor, network_, trained_on(compute));
}

Codec ClassModel::codec() const {
  const ClassArchitecture& sizes = network_->architecture();
  return {{sizes.hbq_round, sizes.has_bits() ? Hbq::Digits::Bit : Hbq::Digits::Index},
          description().autoencoder};
}

uint64_t ClassModel::activation_bytes(const Workload& batch) const {
  // In tensors of [tokens, width] and bytes a value. The norms and gates keep fp32 ones.
  const ClassArchitecture& sizes = network_->architecture();
  constexpr auto kFloatBytes = int64_t{sizeof(float)};
  const int64_t block = 22 * static_cast<int64_t>(at::elementSize(compute().dtype)) + 10 * kFloatBytes;
  const int64_t kept = kept_by_blocks(batch, sizes.depth, kFloatBytes, block);
  return kept * (batch.tokens + batch.examples * sizes.in_context_len) * sizes.hidden_size +
         4 * kFloatBytes * batch.tokens * sizes.values() * sizes.digits;
}

std::unique_ptr<TrainingMethod> ClassModel::make_method(const Settings& settings,
                                                        const MethodResources& /*resources*/) {
  if (settings.get("data.resolution") != side_pixels()) {
    settings.refuse(
        "data.resolution",
        description().lora.is_null()
            ? cat("must be a multiple of ", size_multiple(), ", the side of a token, such as ", side_pixels())
            : cat("must be ", side_pixels(), ", the only size of the model under the LoRA"));
  }
  return std::make_unique<ClassMethod>(*this, settings.section<RefineOptions>("method"));
}

void ClassModel::check_request(const SampleRequest& request) const {
  if (request.size != PictureSize{side_pixels(), side_pixels()})
    throw InputError(cat("This model draws only at ", side_pixels(), "x", side_pixels(),
                         ". Leave out --width and --height."));
  check_sampler(request);
}

Tensor ClassModel::sample(const SampleRequest& request, const SampleObserver& observer) const {
  const ClassArchitecture& sizes = network_->architecture();
  const auto predict = [&](const Tensor& digits, const Tensor& shares, std::vector<int64_t> samples,
                           bool is_conditioned) {
    for (int64_t& sample : samples) sample = is_conditioned ? request.labels[sample] : sizes.class_num;
    Pass pass = compute().pass();
    return network_->forward(digits, shares, at::tensor(samples).to(pass.device), pass);
  };
  return refine(
      *this, {{1, network_->side(), network_->side()}, codec(), sizes.digits, sizes.hidden_size, {}, predict},
      request, observer);
}

}  // namespace calotype::grn
