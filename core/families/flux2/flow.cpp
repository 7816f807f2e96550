#include "core/families/flux2/flow.h"

#include <cmath>

namespace calotype::flux2 {

bool PictureMethod::can_share_pass(const Example& first, const Example& second) const {
  return LatentMethod::can_share_pass(first, second) && have_same_sizes(first.references, second.references);
}

Conditioning PictureMethod::as_captioned(const Batch& batch, Pass& pass) const {
  std::vector<std::string> prompts;
  std::vector<Tensors> references;
  for (const Example& example : batch.examples) {
    prompts.push_back(example.caption);
    references.push_back(example.references);
  }
  return model_.conditioning(prompts, references, pass);
}

Conditioning PictureMethod::as_copies(const Batch& batch, Pass& pass) const {
  std::vector<std::string> prompts;
  std::vector<Tensors> references;
  for (const Example& example : batch.examples) {
    prompts.push_back(options_.instruction_for(example.caption));
    references.push_back({example.latent});
  }
  return model_.conditioning(prompts, references, pass);
}

std::vector<std::string> PictureMethod::with_instructions(std::vector<std::string> captions) const {
  for (size_t at = 0, count = captions.size(); at < count; ++at)
    captions.push_back(options_.instruction_for(captions[at]));
  return captions;
}

std::vector<std::string> FlowMethod::prompts_for(std::vector<std::string> captions) const {
  return options().copy_share > 0 ? with_instructions(std::move(captions)) : captions;
}

void FlowMethod::accumulate(const Batch& batch, StepContext& context) {
  Pass& pass = context.pass();
  // Whole steps copy, evenly spread, so that all ranks agree on the length of the sequence. Validation, step
  // 0, never does.
  const auto copies_by = [&](int64_t step) {
    return std::floor(static_cast<double>(step) * options().copy_share);
  };
  const bool is_copy = context.step() > 0 && copies_by(context.step()) > copies_by(context.step() - 1);
  const auto velocity = [&](const Tensor& noisy, const Tensor& levels) {
    return predict_velocity(model().transformer(), noisy, levels,
                            is_copy ? as_copies(batch, pass) : as_captioned(batch, pass), pass);
  };
  accumulate_flow(batch, options(), velocity, context);
}

}  // namespace calotype::flux2
