#include "core/encoders/wan_ae_files.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/wan_ae_network.h"
#include "core/formats/safetensors.h"
#include "core/formats/weights.h"

namespace calotype::wan_ae {
namespace {

constexpr const char* kNativeInput = "encoder.conv1.weight";
constexpr const char* kNativeOutput = "decoder.head.2.weight";

/// 2.2 nests the layers of each level in a list of their own, and 2.1 numbers them through.
std::string native_layer_name(const std::string& list, bool is_nested, size_t level, int64_t index,
                              int64_t per_level) {
  return is_nested ? cat(list, ".", level, ".", list, ".", index) : cat(list, ".", level * per_level + index);
}

/// diffusers' name -> the authors', for every layer that the network may have.
TextMap native_layer_names(const NetworkConfig& config) {
  const TextMap block = {{"norm1", "residual.0"},
                         {"conv1", "residual.2"},
                         {"norm2", "residual.3"},
                         {"conv2", "residual.6"},
                         {"conv_shortcut", "shortcut"}};
  const TextMap step = {{"resample.1", "resample.1"}, {"time_conv", "time_conv"}};
  const TextMap attention = {{"norm", "norm"}, {"to_qkv", "to_qkv"}, {"proj", "proj"}};
  const TextMap ends = {{"conv_in", "conv1"}, {"norm_out", "head.0"}, {"conv_out", "head.2"}};

  TextMap names = {{"quant_conv", "conv1"}, {"post_quant_conv", "conv2"}};
  const auto add = [&](const std::string& ours, const std::string& theirs, const TextMap& parts) {
    for (const auto& [our_part, their_part] : parts)
      names[cat(ours, ".", our_part)] = cat(theirs, ".", their_part);
  };
  for (const bool encodes : {true, false}) {
    const std::string half = encodes ? "encoder" : "decoder";
    add(half, half, ends);
    add(half + ".mid_block.resnets.0", half + ".middle.0", block);
    add(half + ".mid_block.attentions.0", half + ".middle.1", attention);
    add(half + ".mid_block.resnets.1", half + ".middle.2", block);
    const int64_t blocks = encodes ? config.blocks : config.blocks + 1;
    for (size_t level = 0; level < kLevels; ++level) {
      for (int64_t index = 0; index <= blocks; ++index) {
        add(cat(half, ".", (encodes ? encoder_layer_name : decoder_layer_name)(config, level, index)),
            cat(half, ".",
                native_layer_name(encodes ? "downsamples" : "upsamples", config.has_shortcuts, level, index,
                                  blocks + 1)),
            index < blocks ? block : step);
      }
    }
  }
  return names;
}

StoredTensors with_layers_renamed(const StoredTensors& tensors, const TextMap& layers) {
  StoredTensors renamed;
  for (const auto& [name, tensor] : tensors) {
    const size_t dot = std::min(name.rfind('.'), name.size());
    const auto layer = layers.find(name.substr(0, dot));
    renamed[layer != layers.end() ? layer->second + name.substr(dot) : name] = tensor;
  }
  return renamed;
}

/// Under diffusers' keys.
Json native_sizes(const StoredTensors& native, const std::string& source) {
  const auto kernel = [&](const std::string& name) {
    const auto found = native.find(name);
    if (found == native.end() || found->second.shape.size() != 5 || element_count(found->second.shape) == 0) {
      throw InputError(cat(source, " is not one of Wan's autoencoders: it lacks the 3-D kernel ", name,
                           ". Name Wan2.1_VAE.pth, Wan2.2_VAE.pth or a diffusers folder."));
    }
    return found->second.shape;
  };
  const Shape input = kernel(kNativeInput);
  const bool is_nested = !tensors_under(native, "encoder.downsamples.0.downsamples.").empty();
  int64_t blocks = 0;
  const auto block_kernel = [&](size_t level, int64_t index) {
    return cat("encoder.", native_layer_name("downsamples", is_nested, level, index, blocks + 1),
               ".residual.2.weight");
  };
  while (native.contains(block_kernel(0, blocks))) ++blocks;
  Shape multipliers(kLevels);
  for (size_t level = 0; level < kLevels; ++level)
    multipliers[level] = kernel(block_kernel(level, 0))[0] / input[0];
  return {{"base_dim", input[0]},
          {"decoder_base_dim", kernel(kNativeOutput)[1] / std::max<int64_t>(multipliers[0], 1)},
          {"dim_mult", multipliers},
          {"in_channels", input[1]},
          {"is_residual", is_nested},
          {"num_res_blocks", blocks},
          {"patch_size", input[1] > kColours ? 2 : 1},
          {"z_dim", kernel("conv2.weight")[0]}};
}

}  // namespace

bool has_native_names(const StoredTensors& tensors) {
  return tensors.contains(kNativeInput) && tensors.contains(kNativeOutput);
}

NetworkConfig network_of_native(const StoredTensors& native, const std::string& source) {
  return NetworkConfig::read({native_sizes(native, source), source});
}

StoredTensors with_diffusers_names(const StoredTensors& native, const NetworkConfig& network) {
  TextMap layers;
  for (const auto& [ours, theirs] : native_layer_names(network)) layers[theirs] = ours;
  return with_layers_renamed(native, layers);
}

StoredTensors with_native_names(const StoredTensors& weights, const NetworkConfig& network) {
  return with_layers_renamed(weights, native_layer_names(network));
}

}  // namespace calotype::wan_ae

namespace calotype {

bool is_native_wan_autoencoder(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable) && wan_ae::has_native_names(read_weights(path));
}

StoredWanAutoencoder open_wan_autoencoder(const fs::path& path) {
  StoredTensors weights = read_weights(path);
  if (wan_ae::has_native_names(weights)) return from_native_wan_autoencoder(weights, path.string());
  return {wan_ae::Config::read(PublishedConfig::beside(path)).to_json(), std::move(weights)};
}

StoredWanAutoencoder from_native_wan_autoencoder(const StoredTensors& native, const std::string& source) {
  const auto config = wan_ae::Config::read({wan_ae::native_sizes(native, source), source});
  return {config.to_json(), wan_ae::with_diffusers_names(native, config.network)};
}

StoredTensors native_wan_autoencoder(const StoredWanAutoencoder& stored) {
  const auto network = wan_ae::NetworkConfig::read({stored.config, "The autoencoder's config"});
  return wan_ae::with_native_names(stored.weights, network);
}

}  // namespace calotype
