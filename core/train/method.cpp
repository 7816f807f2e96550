#include "core/train/method.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "core/base/random.h"
#include "core/nn/noise.h"
#include "core/nn/threads.h"

namespace calotype {
namespace {

/// The examples' values, end to end.
Tensor drawn_for_each(const std::vector<int64_t>& counts,
                      const std::function<void(int64_t example, std::span<float>)>& draw) {
  std::vector<int64_t> starts(counts.size() + 1);
  std::inclusive_scan(counts.begin(), counts.end(), starts.begin() + 1);
  Tensor values = at::empty({starts.back()}, at::kFloat);
  const std::span all(values.mutable_data_ptr<float>(), values.numel());
  if (counts.empty()) return values;
  in_parallel(std::ssize(counts), counts[0],
              [&](int64_t example) { draw(example, all.subspan(starts[example], counts[example])); });
  return values;
}

}  // namespace

Tensor Draws::uniforms(const DrawKey& key, const std::vector<int64_t>& /*counts*/) const {
  C10_THROW_ERROR(NotImplementedError, "these draws have no " + std::string(key.purpose));
}

Tensor SeededDraws::normal(const DrawKey& key, const std::vector<int64_t>& counts) const {
  return drawn_for_each(counts, [&](int64_t example, std::span<float> values) {
    fill_noise(RandomStream(seed_, key.purpose, key.step + lag_, key.first_position + example), values);
  });
}

Tensor SeededDraws::uniform(const DrawKey& key, int64_t examples) const {
  return uniforms(key, std::vector<int64_t>(examples, 1));
}

Tensor SeededDraws::uniforms(const DrawKey& key, const std::vector<int64_t>& counts) const {
  return drawn_for_each(counts, [&](int64_t example, std::span<float> values) {
    RandomStream stream(seed_, key.purpose, key.step + lag_, key.first_position + example);
    // 24 bits, since rounding a double could give 1.
    std::ranges::generate(values, [&] { return static_cast<float>(stream.next() >> 40) * 0x1p-24F; });
  });
}

StepContext::StepContext(const Batch& batch, int64_t step, double share, const Draws& draws, Pass pass,
                         StepRecord& record)
    : batch_(batch), step_(step), share_(share), draws_(draws), pass_(std::move(pass)), record_(record) {}

Tensor StepContext::normal(std::string_view purpose, const std::vector<int64_t>& counts) const {
  return draws_.normal({purpose, step_, batch_.first_position}, counts).to(pass_.device);
}

Tensor StepContext::uniform(std::string_view purpose) const {
  return uniform_on_host(purpose).to(pass_.device);
}

Tensor StepContext::uniform_on_host(std::string_view purpose) const {
  return draws_.uniform({purpose, step_, batch_.first_position}, std::ssize(batch_.examples));
}

Tensor StepContext::uniforms(std::string_view purpose, const std::vector<int64_t>& counts) const {
  return draws_.uniforms({purpose, step_, batch_.first_position}, counts).to(pass_.device);
}

void StepContext::backward(const Tensor& loss) {
  report("loss", loss);
  if (at::GradMode::is_enabled()) (loss * share_).backward();
}

void StepContext::report(const std::string& metric, const Tensor& value) {
  const Tensor part = value.detach().to(at::kFloat) * share_;
  Tensor& total = record_.metrics[metric];
  total = total.defined() ? total + part : part;
}

void StepContext::report_partial(const std::string& metric, const Tensor& sum, const Tensor& weight) {
  if (!batch_.is_stand_in)
    record_.partial_means[metric].push_back(at::stack({sum.detach(), weight}).unsqueeze(1));
}

void StepContext::report_examples(const Tensor& noise_levels, const Tensor& losses) {
  if (batch_.is_stand_in) return;
  record_.noise_levels.push_back(noise_levels.detach());
  record_.example_losses.push_back(losses.detach());
}

void StepContext::report_series(const std::string& name, const Tensor& sums, const Tensor& counts) {
  if (!batch_.is_stand_in) record_.series[name].push_back(at::stack({sums.detach(), counts}));
}

Tensor stacked(const Batch& batch, Tensor Example::* member, at::Device device) {
  Tensors rows(batch.examples.size());
  std::ranges::transform(batch.examples, rows.begin(), member);
  return at::stack(rows).to(device);
}

Tensor loss_masks(const Batch& batch, at::Device device) {
  const auto masked =
      std::ranges::find_if(batch.examples, [](const Example& example) { return example.mask.defined(); });
  if (masked == batch.examples.end()) return {};
  Tensors masks;
  for (const Example& example : batch.examples)
    masks.push_back(example.mask.defined() ? example.mask : at::ones_like(masked->mask));
  return at::stack(masks).to(device);
}

}  // namespace calotype
