#include "core/encoders/grn_tokenizer.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/wan_ae_files.h"
#include "core/formats/weights.h"
#include "core/run/checkpoint_index.h"

namespace calotype {
namespace {

constexpr int64_t kWan22Channels = 48;

std::optional<CheckpointFolder> checkpoint_named_by(const fs::path& path) {
  if (const RunFolder run(path); run.is_run())
    return newest_intact_checkpoint(run, CheckpointFolder::Scope::Weights).intact;
  const CheckpointFolder checkpoint(path);
  return checkpoint.is_checkpoint() ? std::optional(checkpoint) : std::nullopt;
}

bool has_trained_tokenizer(const CheckpointFolder& checkpoint) {
  const PublishedConfig model(read_json_file(checkpoint.model_file()), checkpoint.model_file().string());
  return model.section("autoencoder").text("type", "") == GrnTokenizer::kType &&
         fs::exists(checkpoint.weights_file("ae"));
}

StoredGrnTokenizer trained_tokenizer(const CheckpointFolder& checkpoint) {
  if (const auto damage = checkpoint.find_damage(CheckpointFolder::Scope::Weights))
    throw InputError(
        cat(checkpoint.path().string(), " is damaged: ", *damage, ". Choose another checkpoint."));
  const fs::path averaged = checkpoint.weights_file("ae_ema");
  const fs::path file = fs::exists(averaged) ? averaged : checkpoint.weights_file("ae");
  StoredTensors weights = read_weights(file);
  wan_ae::NetworkConfig naming = {.has_shortcuts = true};
  while (!tensors_under(weights, cat("encoder.down_blocks.0.resnets.", naming.blocks, ".")).empty())
    ++naming.blocks;
  return {checkpoint.path(), wan_ae::network_of_native(wan_ae::with_native_names(weights, naming), file),
          std::move(weights)};
}

/// The one file in a folder that is named as the authors name theirs, or else `path` itself.
fs::path tokenizer_file_at(const fs::path& path) {
  std::vector<fs::path> files;
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator(path, no_folder)) {
    if (matches_pattern(entry.path().filename(), "HBQ_*.ckpt")) files.push_back(entry.path());
  }
  return files.size() == 1 ? files.front() : path;
}

/// Wan's own files have the same tensor names, but not under `vae`.
std::optional<StoredTensors> published_tokenizer(const fs::path& file_or_folder) {
  const fs::path path = tokenizer_file_at(file_or_folder);
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable) || !is_torch_archive(map_weights_file(path)->bytes())) return {};
  const auto groups = read_torch_archive(path).groups;
  const auto group = groups.find(groups.contains("ema") ? "ema" : "vae");
  if (group == groups.end() || !wan_ae::has_native_names(group->second)) return {};
  const wan_ae::NetworkConfig network = wan_ae::network_of_native(group->second, path);
  if (!network.has_shortcuts || (!groups.contains("vae") && network.latent_channels == kWan22Channels))
    return {};
  return group->second;
}

}  // namespace

bool is_grn_tokenizer(const fs::path& path) {
  const auto checkpoint = checkpoint_named_by(path);
  return checkpoint ? has_trained_tokenizer(*checkpoint) : published_tokenizer(path).has_value();
}

StoredGrnTokenizer open_grn_tokenizer(const fs::path& path) {
  if (const auto checkpoint = checkpoint_named_by(path); checkpoint && has_trained_tokenizer(*checkpoint))
    return trained_tokenizer(*checkpoint);
  const std::optional<StoredTensors> native = published_tokenizer(path);
  if (!native) {
    throw InputError(cat(path.string(), " is not a GRN tokenizer. Name a file such as ",
                         "HBQ_image_tokenizer_16dim_M4.ckpt, or a run that trained a tokenizer."));
  }
  const wan_ae::NetworkConfig network = wan_ae::network_of_native(*native, path);
  return {path, network, wan_ae::with_diffusers_names(*native, network)};
}

GrnTokenizer::GrnTokenizer(const wan_ae::NetworkConfig& network, at::Device device,
                           std::optional<Tiling> tiling)
    : CausalAutoencoder(network, tiling) {
  stay_on(device);
}

std::shared_ptr<GrnTokenizer> GrnTokenizer::load(const fs::path& path, const Placement& placement,
                                                 std::optional<Tiling> tiling, const Json& description) {
  StoredGrnTokenizer stored = open_grn_tokenizer(path);
  auto model = std::make_shared<GrnTokenizer>(stored.network, placement.device, tiling);
  model->load_from(std::move(stored.weights), path, {placement.device, at::kFloat}, description);
  return model;
}

Json GrnTokenizer::description(const wan_ae::NetworkConfig& network) {
  return {{"type", kType},
          {"base_dim", network.encoder_width},
          {"decoder_base_dim", network.decoder_width},
          {"dim_mult", network.multipliers},
          {"is_residual", network.has_shortcuts},
          {"num_res_blocks", network.blocks},
          {"patch_size", network.patch},
          {"z_dim", network.latent_channels}};
}

wan_ae::NetworkConfig GrnTokenizer::network_of(const Json& description) {
  return wan_ae::NetworkConfig::read({description, "The tokenizer's description"});
}

std::string GrnTokenizer::encoding_settings() const {
  return tiling() ? cat("tanh ", tiling()->size, " ", tiling()->stride) : "tanh";
}

Tensor GrnTokenizer::encode(const Tensor& pixels) const {
  return at::tanh(through_encoder(pixels).narrow(1, 0, latent_channels()));
}

}  // namespace calotype
