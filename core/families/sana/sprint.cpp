#include "core/families/sana/sprint.h"

#include "core/base/text.h"

namespace calotype::sana {
namespace {

/// Added to the tangent's norm, so that a tangent that is nearly zero stays so.
constexpr double kTangentFloor = 0.1;

/// ln(sd tan t) is normal.
Tensor draw_angles(const Batch& batch, const StepContext& context, std::string_view purpose, double mean,
                   double spread) {
  const Tensor normal = context.normal(purpose, Shape(batch.examples.size(), 1));
  return at::atan(at::exp(mean + spread * normal) / kDataDeviation);
}

template <class Function>
auto without_gradients(const Function& function) {
  const at::NoGradGuard no_gradients;
  return function();
}

}  // namespace

SprintMethod::SprintMethod(const SprintNetworks& networks, PromptReader read_prompts, SprintOptions options,
                           Json teacher_sampler)
    : networks_(networks),
      read_prompts_(std::move(read_prompts)),
      options_(std::move(options)),
      teacher_sampler_(std::move(teacher_sampler)) {}

bool SprintMethod::is_discriminator_step(int64_t step) const {
  return networks_.discriminator != nullptr && step > 0 &&
         step % 2 == 0;  // validation, step 0, measures the student
}

bool SprintMethod::trains(const std::string& role, int64_t step) const {
  // A built-in text encoder is saved with the student, but stays as the teacher needs it.
  return is_discriminator_step(step) ? role == kDiscriminator : role == kPredictor || role == kLogVariance;
}

double SprintMethod::rate_factor(const std::string& role) const {
  return role == kDiscriminator ? options_.discriminator_rate : 1;
}

std::vector<PreviewColumn> SprintMethod::preview_columns() const {
  std::vector<PreviewColumn> columns;
  for (const int64_t steps : {1, 2, 4})
    columns.push_back(
        {.title = counted(steps, "step"), .options = {{"steps", steps}}, .is_traced = steps == 4});
  columns.push_back({.title = "teacher, " + counted(teacher_sampler_.at("steps"), "step"),
                     .options = teacher_sampler_,
                     .by_teacher = true});
  return columns;
}

double SprintMethod::tangent_warmup(int64_t step) const {
  if (step == 0 || step > options_.tangent_warmup_steps) return 1;
  return static_cast<double>(step - 1) / static_cast<double>(options_.tangent_warmup_steps);
}

Tensor SprintMethod::draw_guidance(const StepContext& context) const {
  const Tensor shares = context.uniform("guidance");
  const Tensor scales = at::tensor(options_.guidance_scales).to(shares.options());
  return scales.index_select(0, (shares * scales.numel()).to(at::kLong).clamp_max(scales.numel() - 1));
}

Tensor SprintMethod::draw_judged_angles(const Batch& batch, const StepContext& context) const {
  Tensor angles = draw_angles(batch, context, "judged angle", options_.angle_mean, options_.angle_std);
  if (options_.max_time_share == 0) return angles;
  return angles.masked_fill(context.uniform("max time") < options_.max_time_share, kLargestAngle);
}

Tensor SprintMethod::draw_critic_angles(const Batch& batch, const StepContext& context,
                                        std::string_view purpose) const {
  return draw_angles(batch, context, purpose, options_.critic_angle_mean, options_.critic_angle_std);
}

Tensor SprintMethod::teacher_velocity(const Tensor& x_t, const Tensor& angles, const Text& text,
                                      const Tensor& guidance, Pass& pass) const {
  const at::NoGradGuard no_gradients;
  const Tensors f = trigflow(networks_.teacher, (x_t / kDataDeviation).repeat({2, 1, 1, 1}),
                             {angles.repeat({2}), text}, pass)
                        .chunk(2);
  return kDataDeviation * (f[1] + per_picture(guidance) * (f[0] - f[1]));
}

Tensor SprintMethod::redraw(const Tensor& clean, const Tensor& noise, const AngleCondition& condition,
                            Pass& pass) const {
  const Tensor x_t = mix_at(condition.time, clean, noise);
  return clean_estimate(condition.time, x_t,
                        trigflow(networks_.student, x_t / kDataDeviation, condition, pass));
}

Tensors SprintMethod::critic_features(const Tensor& clean, const Tensor& noise, const Tensor& angles,
                                      const Text& text, Pass& pass) const {
  return trigflow_features(networks_.teacher, mix_at(angles, clean, noise) / kDataDeviation, {angles, text},
                           options_.head_blocks, pass);
}

void SprintMethod::accumulate(const Batch& batch, StepContext& context) {
  if (networks_.discriminator != nullptr && !std::exchange(are_heads_settled_, true))
    networks_.discriminator->settle();
  if (is_discriminator_step(context.step())) {
    discriminator_phase(batch, context);
  } else {
    generator_phase(batch, context);
  }
}

SprintMethod::GeneratorTerms SprintMethod::generator_phase(const Batch& batch, StepContext& context) const {
  Pass& pass = context.pass();
  const int64_t count = std::ssize(batch.examples);
  std::vector<std::string> prompts = captions_of(batch);
  prompts.resize(2 * count);
  const Text with_empty = without_gradients([&] { return read_prompts_(prompts, pass); });
  const Tensor clean = kDataDeviation * stacked(batch, &Example::latent, pass.device);

  GeneratorTerms terms = {.angles =
                              draw_angles(batch, context, "angle", options_.angle_mean, options_.angle_std)};
  const AngleCondition condition = {terms.angles, with_empty.rows(0, count), draw_guidance(context)};
  terms.x_t = mix_at(terms.angles, clean, noise_for(batch, context));
  terms.velocity = teacher_velocity(terms.x_t, terms.angles, with_empty, condition.guidance, pass);
  const Tensor x = terms.x_t / kDataDeviation;
  const Tensor cos_sin = terms.angles.cos() * terms.angles.sin();
  terms.derivative = trigflow_tangent(networks_.student, x, condition,
                                      per_picture(cos_sin) * terms.velocity / kDataDeviation, cos_sin, pass);
  terms.f = trigflow(networks_.student, x, condition, pass);
  terms.log_variance =
      networks_.log_variance.forward(networks_.student.embed_time(terms.angles, condition.guidance, pass));

  // cos t times the rate at which the estimate of the clean picture moves along the teacher's path. It should
  // not.
  const double warmup = tangent_warmup(context.step());
  const Tensor fixed_f = terms.f.detach();
  const Tensor tangent =
      -per_picture(terms.angles.cos().square()) * (kDataDeviation * fixed_f - terms.velocity) -
      warmup * (per_picture(cos_sin) * terms.x_t + kDataDeviation * terms.derivative);
  const Tensor norms = tangent.flatten(1).norm(2, 1);
  terms.tangent = tangent / per_picture(norms + kTangentFloor);
  const Tensor errors =
      mean_squares(terms.f - fixed_f - terms.tangent, batch) / (kDataDeviation * terms.angles.tan());
  const Tensor losses = errors / terms.log_variance.exp() + terms.log_variance;
  const Tensor consistency = losses.mean();
  context.report_examples(noise_level_at(terms.angles), losses);
  context.report("loss_consistency", consistency);
  context.report("loss_consistency_plain", errors.mean());
  context.report("log_variance", terms.log_variance.mean());
  context.report("tangent_norm", norms.mean());
  context.report("tangent_warmup", at::full_like(consistency, warmup));

  Tensor loss = consistency;
  if (networks_.discriminator != nullptr) {
    if (options_.max_time_share > 0) {
      // At once, so that only one of the student's two graphs is ever held.
      context.report("loss_generator", loss);
      context.backward(std::exchange(loss, at::zeros_like(consistency)));
      terms.estimate = redraw(clean, noise_for(batch, context, "judged noise"),
                              {draw_judged_angles(batch, context), condition.text, condition.guidance}, pass);
    } else {
      terms.estimate = clean_estimate(terms.angles, terms.x_t, terms.f);
    }
    const Tensors features =
        critic_features(terms.estimate, noise_for(batch, context, "fake noise"),
                        draw_critic_angles(batch, context, "critic angle"), condition.text, pass);
    terms.logits = networks_.discriminator->forward(features, HeadMode::Judging, pass.dtype);
    const Tensor adversarial = -terms.logits.mean();
    context.report("loss_adversarial", adversarial);
    loss = loss + options_.adversarial_weight * adversarial;
  }
  context.report("loss_generator", loss);
  context.backward(loss);
  return terms;
}

SprintMethod::DiscriminatorTerms SprintMethod::discriminator_phase(const Batch& batch,
                                                                   StepContext& context) const {
  Pass& pass = context.pass();
  const int64_t count = std::ssize(batch.examples);
  DiscriminatorTerms terms = {.angles = draw_judged_angles(batch, context)};
  // The teacher sees all at once: the student's pictures, any misaligned ones, and last the real ones.
  const Tensors features = without_gradients([&] {
    const Text text = read_prompts_(captions_of(batch), pass);
    const Tensor clean = kDataDeviation * stacked(batch, &Example::latent, pass.device);
    terms.estimate = redraw(clean, noise_for(batch, context, "judged noise"),
                            {terms.angles, text, draw_guidance(context)}, pass);
    const Tensor angle = draw_critic_angles(batch, context, "critic angle");
    Tensors pictures = {terms.estimate, clean};
    Tensors noises = {noise_for(batch, context, "fake noise"), noise_for(batch, context, "real noise")};
    Tensors angles = {angle, angle};
    if (options_.misaligned_pairs && count > 1) {
      pictures.insert(pictures.begin() + 1, clean.roll(1, 0));
      noises.insert(noises.begin() + 1, noise_for(batch, context, "misaligned noise"));
      angles.insert(angles.begin() + 1, draw_critic_angles(batch, context, "misaligned angle"));
    }
    return critic_features(at::cat(pictures), at::cat(noises), at::cat(angles),
                           text.repeated(std::ssize(pictures)), pass);
  });
  // Measuring must leave the spectral norms' vectors as they are.
  const HeadMode mode = at::GradMode::is_enabled() ? HeadMode::Training : HeadMode::Judging;
  const auto judge = [&](int64_t first, int64_t end) {
    Tensors some = features;
    for (Tensor& block : some) block = block.slice(0, first, end);
    return networks_.discriminator->forward(some, mode, pass.dtype);
  };
  const int64_t fakes = features[0].size(0) - count;
  terms.fake_logits = judge(0, fakes);
  terms.real_logits = judge(fakes, fakes + count);

  const Tensor fake_hinge = at::relu(1 + terms.fake_logits).mean();
  const Tensor real_hinge = at::relu(1 - terms.real_logits).mean();
  const Tensor loss = (fake_hinge + real_hinge) / 2;
  context.report("loss_discriminator", loss);
  context.report("loss_fake", fake_hinge);
  context.report("loss_real", real_hinge);
  context.report("logits_fake", terms.fake_logits.mean());
  context.report("logits_real", terms.real_logits.mean());
  context.backward(loss);
  return terms;
}

}  // namespace calotype::sana
