#include "core/nn/weights.h"

#include <ATen/CPUGeneratorImpl.h>

#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/nn/threads.h"

namespace calotype {
namespace {

constexpr int64_t kValuesDrawnAtOnce = 1 << 24;

Tensor initial_value(const Parameter& parameter, uint64_t seed) {
  const Tensor value = at::empty(parameter.shape, at::kFloat);
  const at::Generator generator = at::detail::createCPUGenerator(seed);
  switch (parameter.init.kind) {
    case Init::Kind::Normal:
      return value.normal_(0, parameter.init.scale, generator);
    case Init::Kind::XavierUniform: {
      const int64_t fans = value.size(0) + value.numel() / value.size(0);
      const double bound = parameter.init.scale * std::sqrt(6.0 / static_cast<double>(fans));
      return value.uniform_(-bound, bound, generator);
    }
    case Init::Kind::Computed:
      return parameter.init.compute(parameter.shape);
    case Init::Kind::Constant:
      break;
  }
  return value.fill_(parameter.init.scale);
}

void place(Parameter& parameter, const Tensor& whole, const Placement& placement) {
  const Tensor kept = parameter.is_buffer ? whole : placement.piece.of(whole);
  parameter.value = kept.to(placement.device, !kept.is_floating_point() ? kept.scalar_type()
                                              : parameter.stays_fp32    ? at::kFloat
                                                                        : placement.dtype);
}

/// `total` counts their values.
void initialize_together(const std::vector<NamedParameter>& some, int64_t total, int64_t seed,
                         const Placement& placement) {
  if (some.empty()) return;
  Tensors values(some.size());
  in_parallel(std::ssize(some), total / std::ssize(some), [&](int64_t at) {
    values[at] = initial_value(*some[at].parameter, RandomStream(seed, some[at].name).next());
  });
  for (size_t at = 0; at < some.size(); ++at)
    place(*some[at].parameter, std::exchange(values[at], {}), placement);
}

}  // namespace

int64_t Piece::length(int64_t elements) const {
  constexpr int64_t kAlignment = 32;  // matrix kernels want pieces laid end to end to start on 64 bytes
  return count == 1 ? elements : (elements + count * kAlignment - 1) / (count * kAlignment) * kAlignment;
}

Tensor Piece::of(const Tensor& whole) const {
  if (count == 1) return whole;
  const int64_t size = length(whole.numel());
  const Tensor values = whole.flatten().slice(0, index * size, (index + 1) * size);
  Tensor piece = whole.new_zeros({size});
  piece.slice(0, 0, values.numel()).copy_(values);
  return piece;
}

std::string Mismatch::text() const {
  std::vector<std::string> lines;
  const auto list = [&](const char* kind, const std::vector<std::string>& names) {
    if (!names.empty())
      lines.push_back(cat("  ", kind, " (", names.size(), "): ", printable(join_some(names, 12))));
  };
  list("missing", missing);
  list("unexpected", unexpected);
  list("misshapen", misshapen);
  return join(lines, "\n");
}

Mismatch compare_weights(Module& module, const StoredTensors& stored) {
  Mismatch mismatch;
  std::set<std::string> wanted;
  for (const auto& [name, parameter] : module.parameters()) {
    wanted.insert(name);
    const auto found = stored.find(name);
    if (found == stored.end()) {
      mismatch.missing.push_back(name);
    } else if (found->second.shape != parameter->shape) {
      mismatch.misshapen.push_back(
          cat(name, ": ", format_shape(found->second.shape), " instead of ", format_shape(parameter->shape)));
    }
  }
  for (const auto& [name, tensor] : stored) {
    if (!wanted.contains(name)) mismatch.unexpected.push_back(name);
  }
  return mismatch;
}

void check_weights(Module& module, const StoredTensors& stored, const std::string& source) {
  if (const Mismatch mismatch = compare_weights(module, stored); !mismatch.empty()) {
    throw InputError(cat(source, " does not hold the tensors that its config describes:\n", mismatch.text(),
                         "\nCheck that the weights and the config belong together."));
  }
}

void load_weights(Module& module, const StoredTensors& stored, const Placement& placement,
                  const std::string& source) {
  check_weights(module, stored, source);
  load_fitting_weights(module, stored, placement);
}

Mismatch load_fitting_weights(Module& module, const StoredTensors& stored, const Placement& placement) {
  for (const auto& [name, parameter] : module.parameters()) {
    const auto found = stored.find(name);
    if (found == stored.end() || found->second.shape != parameter->shape) continue;
    place(*parameter, load_tensor(found->second), placement);
  }
  return compare_weights(module, stored);
}

void initialize_weights(Module& module, int64_t seed, const Placement& placement) {
  // A generator fills a tensor on one thread, so small ones are drawn several at once.
  std::vector<NamedParameter> waiting;
  int64_t total = 0;
  for (const NamedParameter& named : module.parameters()) {
    if (named.parameter->value.defined()) continue;
    const int64_t count = element_count(named.parameter->shape).value();
    if (total + count > kValuesDrawnAtOnce)
      initialize_together(std::exchange(waiting, {}), std::exchange(total, 0), seed, placement);
    waiting.push_back(named);
    total += count;
  }
  initialize_together(waiting, total, seed, placement);
}

void allocate_weights(Module& module, const Placement& placement) {
  for (const auto& [name, parameter] : module.parameters())
    place(*parameter, at::zeros(parameter->shape), placement);
}

TensorMap weights_of(Module& module) {
  TensorMap weights;
  for (const auto& [name, parameter] : module.parameters()) weights[name] = parameter->value;
  return weights;
}

}  // namespace calotype
