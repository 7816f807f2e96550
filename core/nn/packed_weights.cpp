#include "core/nn/packed_weights.h"

#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

#include "core/nn/hollow.h"

namespace calotype {

/// value = codes * scales, or just the codes.
struct PackedTensor {
  Tensor codes;   // if scaled, [groups, values in a group]
  Tensor scales;  // [groups, 1], fp32

  PackedTensor to(at::Device device) const {
    const auto moved = [&](const Tensor& tensor) {
      return tensor.defined() ? tensor.to(device, /*non_blocking=*/true) : tensor;
    };
    return {moved(codes), moved(scales)};
  }
};

namespace {

constexpr int64_t kScaleGroup = 128;

int64_t scale_group(const Shape& shape) {
  const int64_t row = element_count(shape).value() / shape[0];
  return row % kScaleGroup == 0 ? kScaleGroup : row;
}

PackedTensor pack(const Tensor& weight, const WeightStorage& storage) {
  if (!storage.is_quantised() || weight.dim() < 2) return {weight.to(storage.plain_dtype())};
  const bool is_whole = storage.dtype == at::kChar;
  const double largest_code = is_whole ? 127 : 448;
  const Tensor groups = weight.to(at::kFloat).view({-1, scale_group(weight.sizes().vec())});
  const Tensor scales = (at::linalg_vector_norm(groups, INFINITY, {1}, true) / largest_code).clamp_min(1e-30);
  groups.div_(scales).clamp_(-largest_code, largest_code);
  return {(is_whole ? groups.round_() : groups).to(storage.dtype), scales};
}

}  // namespace

at::ScalarType stored_dtype(const StoredTensors& stored) {
  const auto largest =
      std::ranges::max_element(stored, {}, [](const auto& entry) { return entry.second.bytes.size(); });
  if (largest == stored.end() || element_size(largest->second.dtype) >= sizeof(float)) return at::kFloat;
  return largest->second.dtype == DType::F16 ? at::kHalf : at::kBFloat16;
}

class PackedWeights::Keeper : public BlockKeeper {
 public:
  Keeper(PackedWeights& part, at::Device device)
      : part_(part), index_(part.keepers_.size()), device_(device), arrived_(device.type()) {}

  void add(Parameter& parameter, const StoredTensor& stored, at::ScalarType dtype,
           const WeightStorage& storage) {
    parameter.value = at::empty(parameter.shape, at::device(device_).dtype(dtype));
    hollow_out(parameter.value);
    Member& member = members_.emplace_back(Member{parameter.value});
    if (storage.place == WeightStorage::Place::File) {
      member.stored = stored;
      return;
    }
    member.kept = pack(load_tensor(stored, device_), storage);
    if (storage.place == WeightStorage::Place::Device || device_.is_cpu()) return;
    for (Tensor* tensor : {&member.kept.codes, &member.kept.scales}) {
      if (tensor->defined()) *tensor = tensor->cpu().pin_memory();
    }
    is_streamed_ = true;
  }

  void list_resident(Tensors& tensors) const {
    for (const Member& member : members_) {
      if (!is_streamed_) tensors.insert(tensors.end(), {member.kept.codes, member.kept.scales});
    }
  }

  void before_forward() override { unpack_with(index_ + 1); }
  void after_forward() override { release(); }
  void before_backward() override { unpack_with(index_ - 1); }
  void after_backward() override { release(); }

 private:
  struct Member {
    Tensor value;
    StoredTensor stored;
    PackedTensor kept;
    PackedTensor arriving;
  };

  /// Starts the copies on a stream of their own.
  void request() {
    if (!is_streamed_ || members_[0].arriving.codes.defined()) return;
    const c10::impl::VirtualGuardImpl backend(device_.type());
    const c10::Stream computing = backend.getStream(device_);
    if (!part_.copying_) part_.copying_ = backend.getStreamFromGlobalPool(device_, false);
    // Or the host would run far ahead of the device, and fill it with blocks that wait their turn.
    c10::Event caught_up(device_.type());
    caught_up.record(computing);
    caught_up.synchronize();
    const c10::StreamGuard copying(*part_.copying_);
    for (Member& member : members_) {
      member.arriving = member.kept.to(device_);
      for (const Tensor& tensor : {member.arriving.codes, member.arriving.scales}) {
        if (tensor.defined()) tensor.record_stream(computing);
      }
    }
    arrived_.record(*part_.copying_);
  }

  void unpack_with(size_t next) {
    const at::NoGradGuard no_gradients;
    request();
    if (is_streamed_) arrived_.block(c10::impl::VirtualGuardImpl(device_.type()).getStream(device_));
    for (Member& member : members_) {
      const PackedTensor packed = is_streamed_                  ? std::exchange(member.arriving, {})
                                  : member.kept.codes.defined() ? member.kept
                                                                : PackedTensor{load_tensor(member.stored)};
      const Tensor value = refill(member.value).view(packed.codes.sizes()).copy_(packed.codes);
      if (packed.scales.defined()) value.mul_(packed.scales);
    }
    if (next < part_.keepers_.size()) part_.keepers_[next]->request();
  }

  void release() const {
    for (const Member& member : members_) hollow_out(member.value);
  }

  PackedWeights& part_;
  size_t index_;
  at::Device device_;
  bool is_streamed_ = false;
  c10::Event arrived_;
  std::vector<Member> members_;
};

PackedWeights::PackedWeights(std::shared_ptr<Module> module, const StoredTensors& stored,
                             const Placement& placement, WeightStorage storage, const std::string& source)
    : module_(std::move(module)) {
  check_weights(*module_, stored, source);
  std::map<const Parameter*, std::string> names;
  for (const auto& [name, parameter] : module_->parameters()) names[parameter] = name;
  StoredTensors rest = stored;
  for (Module* block : module_->blocks()) {
    auto keeper = std::make_unique<Keeper>(*this, placement.device);
    for (const auto& [name, parameter] : block->parameters()) {
      if (!parameter->is_buffer)
        keeper->add(*parameter, rest.extract(names[parameter]).mapped(), placement.dtype, storage);
    }
    block->set_keeper(keepers_.emplace_back(std::move(keeper)).get());
  }
  load_fitting_weights(*module_, rest, {placement.device, storage.plain_dtype()});
}

PackedWeights::~PackedWeights() {
  for (Module* block : module_->blocks()) block->set_keeper(nullptr);
  module_->unload();
}

Tensors PackedWeights::resident() const {
  Tensors tensors;
  for (const auto& [name, tensor] : weights_of(*module_)) {
    if (!is_hollow(tensor)) tensors.push_back(tensor);
  }
  for (const auto& keeper : keepers_) keeper->list_resident(tensors);
  return tensors;
}

uint64_t PackedWeights::device_bytes(Module& module, at::ScalarType compute_dtype, WeightStorage storage) {
  uint64_t outside = module.parameter_count();
  if (!storage.needs_unpacking(compute_dtype)) return outside * at::elementSize(storage.dtype);
  uint64_t packed = 0;
  uint64_t largest = 0;
  for (Module* block : module.blocks()) {
    const uint64_t count = block->parameter_count();
    outside -= count;
    largest = std::max(largest, count);
    packed += count * at::elementSize(storage.dtype) +
              (storage.is_quantised() ? count / kScaleGroup * sizeof(float) : 0);
  }
  if (storage.place != WeightStorage::Place::Device) packed = 2 * largest * at::elementSize(storage.dtype);
  return outside * at::elementSize(storage.plain_dtype()) + packed + largest * at::elementSize(compute_dtype);
}

}  // namespace calotype
