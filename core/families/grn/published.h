#pragma once

#include "core/families/grn/architecture.h"
#include "core/formats/stored_tensor.h"

// GRN as its authors publish it: PyTorch archives side by side in one folder, without configs.
namespace calotype::grn {

inline const std::string kPublishedRepository = "bytedance-research/GRN";
inline const std::string kImageTokenizerFile = "HBQ_image_tokenizer_16dim_M4.ckpt";
inline const std::string kVideoTokenizerFile = "HBQ_image_video_tokenizer_64dim_M4_20260626.ckpt";
/// Ours: for each file's name, what its shapes do not tell.
inline constexpr const char* kConfigFile = "grn_config.json";

struct PublishedNetwork {
  fs::path file;
  StoredTensors weights;  ///< averaged, where the file has them
  Json network;           ///< a ClassArchitecture or a TextArchitecture
  std::string tokenizer;  ///< the name of the file that it goes with
};

/// Whether `path` is a network's file, or a folder with a grn_config.json.
bool is_published(const fs::path& path);
/// A folder must list just one network. Throws InputError.
PublishedNetwork read_published(const fs::path& path);

/// The network of a run, a checkpoint or a published file, or only the `kind` that a hub name suggests. Null
/// if it cannot be told without a download, or at all.
Json network_at(const fs::path& path_or_name);

}  // namespace calotype::grn
