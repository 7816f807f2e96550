#include "core/families/grn/sampler.h"

#include <ATen/CPUGeneratorImpl.h>

#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype::grn {
namespace {

constexpr int64_t kFewestToFit = 8;
// Samples do not interact, so they pass through the network a few at a time: up to this many values in their
// tokens, which is within a CPU's cache, and a GPU's memory.
constexpr int64_t kCpuValuesAtOnce = 4096 * 128;
constexpr int64_t kGpuValuesAtOnce = 32768 * 1024;

/// n samples on their way, with T tokens each to be generated. Random numbers come from one CPU generator,
/// for finished samples too, and in the order in which the authors draw them.
class Refinement {
 public:
  Refinement(const Model& model, const Canvas& canvas, const SampleRequest& request)
      : model_(model),
        canvas_(canvas),
        options_(from_values<SamplerOptions>(request.options)),
        device_(model.compute().device),
        has_frames_(request.frames > 0),
        count_(request.count()),
        given_(canvas.first_frames.defined() ? canvas.grid.frame_tokens() : 0),
        tokens_(canvas.grid.tokens() - given_),
        generator_(at::detail::createCPUGenerator(request.seed)),
        schedules_(count_, Schedule(from_values<SampleConfig>(request.options), options_, canvas.manner)),
        shares_(count_),
        active_(count_),
        noise_(at::randint(canvas.codec.values(), {count_, canvas.digits, tokens_}, generator_, at::kLong)
                   .mT()
                   .contiguous()
                   .to(device_)),
        state_(noise_),
        guess_(noise_) {
    std::iota(active_.begin(), active_.end(), 0);
  }

  Tensor run(const SampleObserver& observer) {
    int64_t step = 0;
    for (; !active_.empty(); ++step) {
      const Tensor conditioned = logits_of(active_, true);
      const Tensor logs = at::log_softmax(conditioned, 2);
      const Tensor entropies = -(logs.exp() * logs).sum(2).mean({1, 2}) / std::log(canvas_.codec.values());
      if (schedules_[0].measures_entropy_at(step)) follow_entropies(entropies);
      const Tensor earlier =
          std::exchange(guess_, guess_.index_copy(0, indices_of(active_), pick(guided(conditioned))));
      if (observer) observer(report(step, entropies, earlier));
      keep_some(step);
    }
    Tensor result = latents_of(canvas_.manner.ends_on_guess ? guess_ : state_);
    if (observer)
      observer({.done = step,
                .total = step,
                .state = result,
                .estimate = result,
                .changes = at::zeros_like(result.narrow(1, 0, 1))});
    return result;
  }

 private:
  Tensor indices_of(const std::vector<int64_t>& samples) const { return at::tensor(samples).to(device_); }

  /// [m], fp32 on the device
  template <class Value>
  Tensor for_each(const std::vector<int64_t>& samples, const Value& value) const {
    std::vector<double> values(samples.size());
    std::ranges::transform(samples, values.begin(), value);
    return at::tensor(values).to(device_, at::kFloat);
  }

  Tensor with_first_frames(const Tensor& digits) const {
    return given_ > 0 ? at::cat({canvas_.first_frames, digits}, 1) : digits;
  }

  /// [n, C, all tokens] -> [n, C, h, w] or [n, C, f, h, w]
  Tensor on_grid(const Tensor& values) const {
    const Tensor clips = values.unflatten(2, {-1, canvas_.grid.rows, canvas_.grid.columns});
    return has_frames_ ? clips : clips.squeeze(2);
  }

  Tensor latents_of(const Tensor& digits) const {
    return on_grid(canvas_.codec.latents_of(with_first_frames(digits)));
  }

  /// [m, T, K, D]
  Tensor logits_of(const std::vector<int64_t>& samples, bool is_conditioned) const {
    const int64_t values = device_.is_cpu() ? kCpuValuesAtOnce : kGpuValuesAtOnce;
    const int64_t at_once = std::max<int64_t>(1, values / canvas_.width / canvas_.grid.tokens());
    const Tensor digits = with_first_frames(state_);
    Tensors groups;
    for (int64_t first = 0; first < std::ssize(samples); first += at_once) {
      const std::vector few(samples.begin() + first,
                            samples.begin() + std::min(first + at_once, std::ssize(samples)));
      const Tensor shares = for_each(few, [&](int64_t sample) { return shares_[sample]; });
      const Tensor logits =
          canvas_.predict(digits.index_select(0, indices_of(few)).flatten(0, 1), shares, few, is_conditioned);
      groups.push_back(logits.unflatten(0, {std::ssize(few), -1}).slice(1, given_));
    }
    return at::cat(groups);
  }

  /// l_u + w (l_c - l_u), over the temperature
  Tensor guided(const Tensor& conditioned) const {
    const auto guidance = [&](int64_t sample) { return schedules_[sample].guidance_at(shares_[sample]); };
    const auto per_sample = [&](const auto& value) { return for_each(active_, value).view({-1, 1, 1, 1}); };
    const bool is_plain = std::ranges::all_of(active_, [&](int64_t sample) { return guidance(sample) == 1; });
    const Tensor logits =
        is_plain ? conditioned : at::lerp(logits_of(active_, false), conditioned, per_sample(guidance));
    return logits / per_sample([&](int64_t sample) { return schedules_[sample].temperature(); });
  }

  /// [n, T, K, D], exponentially distributed
  Tensor draw_waits() {
    const int64_t values = canvas_.codec.values();
    const Tensor waits =
        (-at::log1p(-at::rand({noise_.numel() * values}, generator_, at::kDouble))).to(device_, at::kFloat);
    if (canvas_.manner.ends_on_guess) return waits.view({count_, tokens_, canvas_.digits, values}).mT();
    // A single picture reaches the authors' multinomial as a transposed view, and its draws follow the
    // memory.
    if (count_ == 1) return waits.view({1, values, canvas_.digits, tokens_}).permute({0, 3, 1, 2});
    return waits.view({count_, canvas_.digits, tokens_, values}).permute({0, 2, 3, 1});
  }

  /// Of values that wait for exponential times at the rates of their probabilities, the first to arrive.
  Tensor pick(const Tensor& logits) {
    return (at::softmax(logits, 2) / draw_waits().index_select(0, indices_of(active_))).argmax(2);
  }

  void follow_entropies(const Tensor& measured) {
    const Tensor host = measured.to(at::kCPU, at::kDouble);
    std::vector entropies(host.const_data_ptr<double>(), host.const_data_ptr<double>() + host.numel());
    // Ranks that hold pieces of the network must take the same steps.
    if (model_.is_split()) entropies = model_.compute().world->leaders(entropies).get<std::vector<double>>();
    const EntropyRule rule = options_.entropy_slope
                                 ? EntropyRule{*options_.entropy_slope, *options_.entropy_offset}
                                 : schedules_[0].fit(entropies);
    if (!options_.entropy_slope) fitted_ = {{"entropy_slope", rule.slope}, {"entropy_offset", rule.offset}};
    for (size_t at = 0; at < active_.size(); ++at) schedules_[active_[at]].follow(rule, entropies[at]);
  }

  void keep_some(int64_t step) {
    const Tensor draws = at::rand({count_, canvas_.digits, tokens_}, generator_, at::kFloat).mT();
    const Tensor kept = at::zeros(draws.sizes(), at::kBool);
    std::vector<int64_t> going_on;
    for (const int64_t sample : active_) {
      if (step + 1 < schedules_[sample].steps() && 1 - shares_[sample] >= canvas_.manner.clean_margin)
        going_on.push_back(sample);
      const double share = schedules_[sample].share_after(step);
      const Tensor own = kept[sample].copy_(draws[sample] < share);
      shares_[sample] = canvas_.manner.ends_on_guess ? own.mean(at::kDouble).item<double>() : share;
    }
    const Tensor active = indices_of(active_);
    state_ =
        state_.index_copy(0, active, at::where(kept.to(device_), guess_, noise_).index_select(0, active));
    active_ = std::move(going_on);
  }

  SamplerStep report(int64_t step, const Tensor& entropies, const Tensor& earlier) const {
    const Tensor active = indices_of(active_);
    const auto curve = [&](const Tensor& values) {
      return values.new_full({count_}, NAN).index_copy(0, active, values);
    };
    const auto differences = [&](const Tensor& other) {
      return (guess_ != other).mean(2, false, at::kFloat);
    };  // [n, T]
    const Tensor changes = differences(earlier);
    const Tensor shares = for_each(active_, [&](int64_t sample) { return shares_[sample]; });
    return {.done = step,
            .total = std::ranges::max_element(schedules_, {}, &Schedule::steps)->steps(),
            .noise_level = 1 - shares.mean().item<double>(),
            .state = latents_of(state_),
            .estimate = latents_of(guess_),
            .changes = on_grid(at::constant_pad_nd(changes, {given_, 0}).unsqueeze(1)),
            .curves = {{"entropy", curve(entropies)},
                       {"share", curve(shares)},
                       {"changed", curve(changes.mean(1).index_select(0, active))},
                       {"overruled", curve(differences(state_).mean(1).index_select(0, active))}},
            .fitted = fitted_};
  }

  const Model& model_;
  const Canvas& canvas_;
  SamplerOptions options_;
  at::Device device_;
  bool has_frames_;
  int64_t count_;
  int64_t given_;  // tokens before the T
  int64_t tokens_;
  at::Generator generator_;
  std::vector<Schedule> schedules_;
  std::vector<double> shares_;
  std::vector<int64_t> active_;  // the samples that have steps left
  Tensor noise_;                 // [n, T, D], as are the next two. It is drawn only once.
  Tensor state_;
  Tensor guess_;
  std::map<std::string, double> fitted_;
};

}  // namespace

void check_sampler(const SampleRequest& request) {
  const auto options = from_values<SamplerOptions>(request.options);
  if (const auto fault = options.fault()) throw InputError(cat(fault->first, " ", fault->second, "."));
  if (options.schedule == "entropy" && !options.entropy_slope && request.count() > 0 &&
      request.count() < kFewestToFit) {
    throw InputError(
        cat("The entropy-guided schedule has no constants for this model, and fitting them takes at least ",
            kFewestToFit, " samples. Draw that many, or give entropy_slope and entropy_offset."));
  }
}

Tensor refine(const Model& model, const Canvas& canvas, const SampleRequest& request,
              const SampleObserver& observer) {
  const at::NoGradGuard no_gradients;
  return Refinement(model, canvas, request).run(observer);
}

}  // namespace calotype::grn
