#include "core/train/state_files.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {

StateTensor StateTensor::of(const Tensor& live) {
  return {live.sizes().vec(), live.scalar_type(), [live] { return live.detach(); },
          [live](const Tensor& given) { live.detach().copy_(given); }};
}

StateTensors state_of(const TensorMap& live) {
  StateTensors state;
  for (const auto& [name, tensor] : live) state.emplace(name, StateTensor::of(tensor));
  return state;
}

Shape StateFile::whole_shape(const std::string& tensor) const {
  const Shape& piece = pieces.at(tensor).shape;
  return shards->whole_shape(tensor, piece).value_or(piece);
}

uint64_t StateFile::whole_bytes() const {
  uint64_t bytes = 0;
  for (const auto& [tensor, piece] : pieces)
    bytes += element_count(whole_shape(tensor)).value() * at::elementSize(piece.dtype);
  return bytes;
}

Tensor StateFile::collect(const std::string& tensor) const {
  Tensor piece = pieces.at(tensor).get();
  const std::optional<Shape> shape = shards->whole_shape(tensor, piece.sizes().vec());
  const Group& group = shards->mesh().host_shard;
  if (!shape || group.size() == 1) return piece;
  const Tensor padded = at::empty({group.size() * piece.numel()}, piece.scalar_type());
  group.gather(padded, piece.cpu())();
  return padded.narrow(0, 0, element_count(*shape).value()).view(*shape);
}

void StateFile::write(const fs::path& checkpoint,
                      const std::function<Tensor(const std::string&)>& fetch) const {
  std::vector<PendingTensor> pending;
  pending.reserve(pieces.size());
  for (const auto& [tensor, piece] : pieces) {
    const std::function<Tensor()> from_all = [&fetch, key = tensor] { return fetch(key); };
    pending.push_back(pending_tensor(tensor, piece.dtype, whole_shape(tensor),
                                     shards->whole_shape(tensor, piece.shape) ? from_all : piece.get));
  }
  write_safetensors(checkpoint / name, std::move(pending), metadata);
}

TextMap StateFile::read(const fs::path& checkpoint, World& world) const {
  const Safetensors stored = world.is_leader() ? read_safetensors(checkpoint / name) : Safetensors{};
  for (const auto& [tensor, piece] : pieces) {
    const Shape shape = whole_shape(tensor);
    const auto found = stored.tensors.find(tensor);
    if (world.is_leader() && (found == stored.tensors.end() || found->second.shape != shape)) {
      throw InputError(cat((checkpoint / name).string(), " has no tensor ", tensor, " of shape ",
                           format_shape(shape),
                           ". Train in a new folder, starting from this run with model.path."));
    }
    const Tensor whole =
        world.is_leader() ? load_tensor(found->second).to(piece.dtype) : at::empty(shape, piece.dtype);
    world.copy_leaders(whole);
    piece.set(shards->whole_shape(tensor, piece.shape) ? shards->mesh().shard.piece().of(whole) : whole);
  }
  return world.leaders(stored.metadata);
}

}  // namespace calotype
