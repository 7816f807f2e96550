#include "core/families/flux2/dopsd.h"

#include <numeric>

#include "core/base/text.h"
#include "core/families/flux2/schedule.h"

namespace calotype::flux2 {

double DopsdMethod::follower_decay(int64_t step) const {
  return step <= options().teacher_warmup_steps ? options().teacher_warmup_decay : options().teacher_decay;
}

std::vector<double> DopsdMethod::step_shares() const {
  std::vector<double> shares = options().step_weights;
  shares.resize(options().rollout_steps, shares.empty() ? 1 : shares.back());
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
  return shares;
}

void DopsdMethod::accumulate(const Batch& batch, StepContext& context) {
  Pass& pass = context.pass();
  Pass teacher_pass = model().teacher_pass(pass);
  const Conditioning for_student = as_captioned(batch, pass);
  const Conditioning for_teacher = as_copies(batch, pass);
  const std::vector<double> shares = step_shares();

  Tensor x = noise_for(batch, context);
  const std::vector<double> levels = noise_schedule(x.size(2) * x.size(3), options().rollout_steps);
  Tensor example_losses = x.new_zeros({x.size(0)});
  for (size_t k = 0; k < shares.size(); ++k) {
    const Tensor level = x.new_full({x.size(0)}, levels[k]);
    Tensor taught;
    {
      const at::NoGradGuard no_gradients;
      taught = predict_velocity(model().transformer(), x, level, for_teacher, teacher_pass);
    }
    const Tensor velocity = predict_velocity(model().transformer(), x, level, for_student, pass);
    // The two estimates of the clean picture, x - s v, differ by s (v - taught).
    const Tensor losses = mean_squares(levels[k] * (velocity - taught), batch);
    context.report(cat("loss_step_", k + 1), losses.mean());
    // At once, so that only one step's graph is ever held. No gradient crosses steps.
    context.backward(shares[k] * losses.mean());
    example_losses += shares[k] * losses.detach();
    if (k + 1 == shares.size())
      context.report("teacher_error",
                     mean_squares(x - levels[k] * taught - for_teacher.references[0], batch).mean());
    x = x + (levels[k + 1] - levels[k]) * velocity.detach();
  }
  context.report_examples(at::ones_like(example_losses),
                          example_losses);  // each roll-out starts from pure noise
}

}  // namespace calotype::flux2
