#include "core/families/sana/flow.h"

namespace calotype::sana {

void FlowMethod::accumulate(const Batch& batch, StepContext& context) {
  Pass& pass = context.pass();
  const auto velocity = [&](const Tensor& noisy, const Tensor& levels) {
    const Tensor time = levels * (1000 * network_.architecture().time_scale);
    return network_.forward(noisy, {time, read_prompts_(captions_of(batch), pass)}, pass);
  };
  accumulate_flow(batch, options_, velocity, context);
}

}  // namespace calotype::sana
