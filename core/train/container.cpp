#include "core/train/container.h"

#include <algorithm>
#include <iterator>

#include "core/base/text.h"

namespace calotype {
namespace {

/// The part's tensors that have storage between passes.
Tensors resident_tensors(const Part& part) {
  Tensors tensors;
  if (part.packed) {
    tensors = part.packed->resident();
  } else {
    for (const auto& [name, tensor] : weights_of(part.shards ? part.shards->pieces() : *part.module))
      tensors.push_back(tensor);
  }
  if (const auto companions = part.companions.lock())
    std::ranges::move((*companions)(), std::back_inserter(tensors));
  std::erase_if(tensors, [](const Tensor& tensor) { return !tensor.defined(); });
  return tensors;
}

}  // namespace

void Container::add_part(std::string role, std::shared_ptr<Module> module, PartPolicy policy) {
  TORCH_CHECK(!has_part(role), "the model already has a part called ", role);
  TORCH_CHECK(!policy.trained || policy.placement.dtype == at::kFloat, role,
              " is trained, so it must be fp32");
  parts_.push_back({std::move(role), std::move(module), std::move(policy)});
}

void Container::freeze() {
  for (Part& part : parts_) part.policy.is_base = std::exchange(part.policy.trained, false);
}

int64_t Container::freeze(const std::string& pattern) {
  int64_t matches = 0;
  for (Part& part : parts_) {
    if (!part.policy.trained) continue;
    int64_t frozen = 0;
    int64_t all = 0;
    for (const auto& [name, parameter] : part.module->parameters()) {
      if (parameter->is_buffer) continue;
      if (const std::string path = cat(part.role, ".", name);
          matches_pattern(path, pattern) || matches_pattern(path, pattern + ".*")) {
        parameter->is_frozen = true;
        ++matches;
      }
      frozen += parameter->is_frozen ? 1 : 0;
      ++all;
    }
    if (all > 0 && frozen == all) part.policy.is_base = std::exchange(part.policy.trained, false);
  }
  return matches;
}

// set_data keeps each tensor's identity, so optimisers and shards need not know that it has moved.
void Container::park(const Part& idle) const {
  if (idle.shards) idle.shards->release_blocks();
  for (const Tensor& tensor : resident_tensors(idle)) {
    if (tensor.is_cpu()) continue;
    Tensor changing;
    Tensor& copy = idle.policy.is_base ? host_copies_[tensor.unsafeGetTensorImpl()] : changing;
    if (!copy.defined()) copy = tensor.detach().cpu();
    tensor.set_data(copy);
  }
}

void Container::bring(const std::string& role) const {
  const Part& wanted = part(role);
  const at::Device device = wanted.policy.placement.device;
  if (!wanted.takes_turns || device.is_cpu()) return;
  for (const Part& other : parts_) {
    if (other.takes_turns && &other != &wanted) park(other);
  }
  for (const Tensor& tensor : resident_tensors(wanted)) {
    if (tensor.is_cpu()) tensor.set_data(tensor.detach().to(device));
  }
}

void Container::load_frozen(const std::string& role, const StoredTensors& stored, at::ScalarType dtype,
                            WeightStorage storage, Piece piece, const std::string& source) {
  bring(role);
  Part& frozen = changed_part(role);
  const at::Device device = frozen.policy.placement.device;
  if (piece.count == 1 && storage.needs_unpacking(dtype)) {
    frozen.packed =
        std::make_shared<PackedWeights>(frozen.module, stored, Placement{device, dtype}, storage, source);
  } else {
    load_weights(*frozen.module, stored, {device, storage.dtype, piece}, source);
  }
}

bool Container::has_part(const std::string& role) const {
  return std::ranges::count(parts_, role, &Part::role) > 0;
}

bool Container::is_split() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return part.shards && part.shards->is_split(); });
}

void Container::spread(const std::string& role, ShardingPlan plan) {
  bring(role);
  changed_part(role).shards = std::make_shared<Shards>(part(role).module, std::move(plan));
}

const Part& Container::part(const std::string& role) const {
  const auto found = std::ranges::find(parts_, role, &Part::role);
  TORCH_CHECK(found != parts_.end(), "the model has no part called ", role);
  return *found;
}

std::vector<Part> Container::trained_parts() const {
  std::vector<Part> trained;
  std::ranges::copy_if(parts_, std::back_inserter(trained),
                       [](const Part& part) { return part.policy.trained; });
  return trained;
}

int64_t Container::trained_parameter_count() const {
  int64_t count = 0;
  for (const Part& part : trained_parts()) {
    for (const auto& [name, parameter] : part.module->parameters()) {
      if (!parameter->is_buffer && !parameter->is_frozen) count += element_count(parameter->shape).value();
    }
  }
  return count;
}

}  // namespace calotype
