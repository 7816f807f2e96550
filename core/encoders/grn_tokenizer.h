#pragma once

#include "core/encoders/causal_autoencoder.h"

namespace calotype {

struct StoredGrnTokenizer {
  fs::path path;  ///< of a run, its checkpoint
  wan_ae::NetworkConfig network;
  StoredTensors weights;  ///< under a GrnTokenizer's names
};

/// Whether `path` is a file of GRN's authors, a folder with one such file, or a run or checkpoint that
/// trained a tokenizer. Throws InputError if it is damaged.
bool is_grn_tokenizer(const fs::path& path);
/// Any of those, with its averaged weights if it has them. Throws InputError.
StoredGrnTokenizer open_grn_tokenizer(const fs::path& path);

/// The tokenizer of GRN (Han et al., arXiv 2604.13030): the network of Wan 2.2's autoencoder, with latents in
/// (-1, 1) that are made to be rounded by Hbq. It always encodes in fp32.
class GrnTokenizer : public CausalAutoencoder {
 public:
  static constexpr const char* kType = "grn";

  /// Without storage, to be trained on `device`.
  explicit GrnTokenizer(const wan_ae::NetworkConfig& network, at::Device device = at::kCPU,
                        std::optional<Tiling> tiling = {});
  /// From what open_grn_tokenizer takes, with the replacements that `description` names. Throws InputError.
  static std::shared_ptr<GrnTokenizer> load(const fs::path& path, const Placement& placement,
                                            std::optional<Tiling> tiling = {}, const Json& description = {});

  /// Of a tokenizer whose weights are a part of the model.
  static Json description(const wan_ae::NetworkConfig& network);
  /// Throws InputError.
  static wan_ae::NetworkConfig network_of(const Json& description);

  std::string encoding_settings() const override;
  /// Not yet rounded.
  Tensor encode(const Tensor& pixels) const override;
  /// Takes rounded latents. The result is not clamped.
  Tensor decode(const Tensor& latents) const override { return through_decoder(latents); }
  Tensor decode_in(at::ScalarType dtype, const Tensor& latents) const {
    return through_decoder(latents, dtype);
  }
};

}  // namespace calotype
