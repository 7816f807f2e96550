#include "core/train/caption_checker.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/train/crew.h"

namespace calotype {
namespace {

constexpr int64_t kTrialsTried = 48;
constexpr size_t kTrialsKept = 4;
/// High enough that the caption matters, and low enough that the picture can contradict it.
constexpr double kTellingLevel = 0.85;

/// Every example gets the draws of the first. Classes are dropped always or never.
class SharedDraws : public Draws {
 public:
  SharedDraws(int64_t seed, bool drops_classes) : seeded_(seed), drops_classes_(drops_classes) {}

  Tensor normal(const DrawKey& key, const std::vector<int64_t>& counts) const override {
    return shared_out(seeded_.normal({key.purpose, key.step}, {std::ranges::max(counts)}), counts);
  }
  Tensor uniform(const DrawKey& key, int64_t examples) const override {
    if (key.purpose == "class dropout") return at::full({examples}, drops_classes_ ? 0.0F : 1.0F, at::kFloat);
    return uniforms(key, std::vector<int64_t>(examples, 1));
  }
  Tensor uniforms(const DrawKey& key, const std::vector<int64_t>& counts) const override {
    return shared_out(seeded_.uniforms({key.purpose, key.step}, {std::ranges::max(counts)}), counts);
  }

 private:
  static Tensor shared_out(const Tensor& values, const std::vector<int64_t>& counts) {
    Tensors parts;
    for (const int64_t count : counts) parts.push_back(values.narrow(0, 0, count));
    return at::cat(parts);
  }

  SeededDraws seeded_;
  bool drops_classes_;
};

/// A trial is a step whose draws all samples share.
class CaptionChecker {
 public:
  explicit CaptionChecker(Job& job) : job_(job), seed_(job.settings.get("train.seed")) {}

  CaptionCheck run(const ReportProgress& progress) {
    const SampleIndex& index = job_.dataset->index();
    CaptionCheck check{job_.progress.step};
    int64_t done = 0;
    for (const std::vector<View>& views : batches()) {
      if (progress) progress({"Checking captions", done, job_.dataset->size()});
      done += std::ssize(views);
      Portion portion;
      portion.add(*job_.examples, views, std::nullopt, 0, {0, 1});
      if (portion.samples.empty()) continue;
      if (trials_.empty()) choose_trials({{portion.batches[0].examples[0]}});
      const std::vector<double> harms = harms_of(portion.batches[0]);
      for (size_t at = 0; at < harms.size(); ++at) {
        if (std::isfinite(harms[at]))
          check.mismatches[index.id(index.samples[portion.samples[at]])] = harms[at];
      }
    }
    standardise(check.mismatches);
    return check;
  }

 private:
  /// Each sample once, held out or not, among others of its shape.
  std::vector<std::vector<View>> batches() const {
    const Views& views = *job_.views;
    const DataConfig& config = job_.dataset->config();
    std::map<ViewShape, std::vector<View>> by_shape;
    for (View view = 0; view < views.count(); ++view) {
      if (!views.is_used(view)) continue;
      by_shape[views.shape(view)].push_back(view);
      view += views.per_sample() - 1 - view % views.per_sample();  // past its other sizes
    }
    std::vector<std::vector<View>> batches;
    for (const auto& [shape, alike] : by_shape) {
      const int64_t size = config.pack_tokens
                               ? std::max<int64_t>(1, *config.pack_tokens / views.cost(alike[0]))
                               : config.batch_size;
      for (int64_t at = 0; at < std::ssize(alike); ++at) {
        if (at % size == 0) batches.emplace_back();
        batches.back().push_back(alike[at]);
      }
    }
    return batches;
  }

  StepResult measure(const Batch& batch, int64_t trial, bool drops_classes) const {
    return job_.learner->measure({batch}, trial, SharedDraws(seed_, drops_classes));
  }

  /// Methods turn draws into noise levels in their own ways, so some are tried on one example.
  void choose_trials(const Batch& one) {
    std::vector<std::pair<double, int64_t>> by_distance;
    for (int64_t trial = 1; trial <= kTrialsTried; ++trial) {
      const std::vector<float> levels = measure(one, trial, false).noise_levels;
      if (levels.size() == 1) by_distance.emplace_back(std::abs(levels[0] - kTellingLevel), trial);
    }
    if (by_distance.empty())
      throw InputError("This run's method has no loss at a noise level, so it cannot judge captions.");
    std::ranges::sort(by_distance);
    by_distance.resize(std::min(by_distance.size(), kTrialsKept));
    for (const auto& [distance, trial] : by_distance) trials_.push_back(trial);
  }

  /// A model that has not learnt to do without a class gets another instead.
  Batch without_captions(Batch batch, int64_t trial) const {
    const int64_t classes = job_.dataset->class_count();
    RandomStream random(seed_, "other class", trial);
    for (Example& example : batch.examples) {
      example.caption.clear();
      if (classes > 1)
        example.label = (example.label + 1 + static_cast<int64_t>(random.below(classes - 1))) % classes;
    }
    return batch;
  }

  /// For each example, the loss with its caption less the loss without.
  std::vector<double> harms_of(const Batch& batch) const {
    std::vector<double> harms(batch.examples.size());
    for (const int64_t trial : trials_) {
      const std::vector<float> with = measure(batch, trial, false).example_losses;
      const std::vector<float> without = measure(without_captions(batch, trial), trial, true).example_losses;
      for (size_t at = 0; at < harms.size(); ++at) harms[at] += with.at(at) - without.at(at);
    }
    return harms;
  }

  static void standardise(std::map<uint64_t, double>& values) {
    const auto count = static_cast<double>(values.size());
    double mean = 0;
    double variance = 0;
    for (const auto& [id, value] : values) mean += value / count;
    for (const auto& [id, value] : values) variance += (value - mean) * (value - mean) / count;
    if (variance == 0) {
      throw InputError(
          "Captions and classes make no difference to this checkpoint's loss. Give the samples some, or "
          "train "
          "for longer.");
    }
    for (auto& [id, value] : values) value = (value - mean) / std::sqrt(variance);
  }

  Job& job_;
  int64_t seed_;
  std::vector<int64_t> trials_;
};

}  // namespace

CaptionCheck check_captions(Job& job, const ReportProgress& progress) {
  Crew(job).prepare_data(progress);
  return CaptionChecker(job).run(progress);
}

}  // namespace calotype
