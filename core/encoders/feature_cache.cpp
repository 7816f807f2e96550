#include "core/encoders/feature_cache.h"

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr const char* kChecksumKey = "xxh3";

}  // namespace

uint64_t hash_tensors(const TensorMap& tensors, uint64_t seed) {
  for (const auto& [name, tensor] : tensors) {
    const Tensor host = tensor.cpu().contiguous();
    seed = hash_bytes(cat(name, format_shape(host.sizes().vec()), host.scalar_type()), seed);
    seed = hash_bytes({static_cast<const char*>(host.const_data_ptr()), host.nbytes()}, seed);
  }
  return seed;
}

FeatureCache::FeatureCache(const fs::path& cache_folder, uint64_t encoder)
    : folder_(cache_folder / "features" / to_hex(encoder)) {}

fs::path FeatureCache::entry(uint64_t key) const {
  const std::string name = to_hex(key);
  return folder_ / name.substr(0, 2) / (name + ".safetensors");
}

bool FeatureCache::has(uint64_t key) const {
  std::error_code unreadable;
  return fs::exists(entry(key), unreadable);
}

std::optional<TensorMap> FeatureCache::read(uint64_t key) const {
  try {
    Safetensors stored = read_safetensors(entry(key));
    TensorMap features;
    for (const auto& [name, tensor] : stored.tensors) features[name] = load_tensor(tensor);
    if (stored.metadata[kChecksumKey] == to_hex(hash_tensors(features, key))) return features;
    return std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void FeatureCache::write(uint64_t key, const TensorMap& features) const {
  const fs::path path = entry(key);
  create_folders(path.parent_path());
  // Not synced, which would slow a million entries down: the checksum finds what a power cut leaves.
  const StagedFolder scratch(path);
  save_tensors(scratch.path() / "entry", features, {{kChecksumKey, to_hex(hash_tensors(features, key))}});
  std::error_code code;
  fs::rename(scratch.path() / "entry", path, code);
  if (code) throw IoError("write", path, code.value());
}

}  // namespace calotype
