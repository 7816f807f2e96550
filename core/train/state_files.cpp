#include "core/train/state_files.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {

Shape StateFile::whole_shape(const std::string& tensor) const {
  const Tensor& piece = pieces.at(tensor);
  return shards->whole_shape(tensor, piece).value_or(piece.sizes().vec());
}

uint64_t StateFile::whole_bytes() const {
  uint64_t bytes = 0;
  for (const auto& [tensor, piece] : pieces)
    bytes += element_count(whole_shape(tensor)).value() * piece.element_size();
  return bytes;
}

Tensor StateFile::collect(const std::string& tensor) const {
  Tensor piece = pieces.at(tensor).detach();
  const std::optional<Shape> shape = shards->whole_shape(tensor, piece);
  const Group& group = shards->mesh().host_shard;
  if (!shape || group.size() == 1) return piece;
  const Tensor padded = at::empty({group.size() * piece.numel()}, piece.scalar_type());
  group.gather(padded, piece.cpu())();
  return padded.narrow(0, 0, element_count(*shape).value()).view(*shape);
}

void StateFile::write(const fs::path& checkpoint,
                      const std::function<Tensor(const std::string&)>& fetch) const {
  std::vector<PendingTensor> pending;
  for (const auto& [tensor, piece] : pieces) {
    const bool is_split = shards->whole_shape(tensor, piece).has_value();
    pending.push_back(pending_tensor(
        tensor, piece.scalar_type(), whole_shape(tensor),
        [this, &fetch, is_split, key = tensor] { return is_split ? fetch(key) : pieces.at(key); }));
  }
  write_safetensors(checkpoint / name, std::move(pending), metadata);
}

TextMap StateFile::read(const fs::path& checkpoint, World& world) const {
  const at::NoGradGuard no_gradients;
  const Safetensors stored = world.is_leader() ? read_safetensors(checkpoint / name) : Safetensors{};
  for (const auto& [tensor, piece] : pieces) {
    const Shape shape = whole_shape(tensor);
    const auto found = stored.tensors.find(tensor);
    if (world.is_leader() && (found == stored.tensors.end() || found->second.shape != shape)) {
      throw InputError(cat((checkpoint / name).string(), " has no tensor ", tensor, " of shape ",
                           format_shape(shape),
                           ". Train in a new folder, starting from this run with model.path."));
    }
    const Tensor whole = world.is_leader() ? load_tensor(found->second).to(piece.scalar_type())
                                           : at::empty(shape, piece.scalar_type());
    world.copy_leaders(whole);
    piece.copy_(shards->whole_shape(tensor, piece) ? shards->mesh().shard.piece().of(whole) : whole);
  }
  return world.leaders(stored.metadata);
}

}  // namespace calotype
