#pragma once

#include "core/nn/lora.h"
#include "core/nn/native_names.h"
#include "core/nn/tensor_io.h"

// LoRA files as other programs read and write them.
namespace calotype {

enum class LoraDialect {
  Diffusers,  ///< transformer.<layer>.lora_A.weight; alpha in the header
  Peft,       ///< base_model.model.<layer>.lora_A.weight; alpha in adapter_config.json
  Kohya,      ///< lora_unet_<native layer, with _ for dots>.lora_down.weight; alpha as tensors
  ComfyUi,    ///< diffusion_model.<native layer>.lora_A.weight; alpha as tensors
};

/// The names under which diffusers and PEFT look in a folder.
inline constexpr const char* kDiffusersLoraFile = "pytorch_lora_weights.safetensors";
inline constexpr const char* kPeftLoraFile = "adapter_model.safetensors";
inline constexpr const char* kPeftConfigFile = "adapter_config.json";

/// In a file's header: which of a model's experts it adapts, since its keys cannot say.
inline constexpr const char* kExpertKey = "expert";
/// Empty if the file does not record it. Throws InputError.
std::string lora_expert(const fs::path& path);

/// Reads a safetensors file in any dialect, or a folder with one of the files above, as an fp32 adapter for
/// `base`. Where no alpha is recorded it is the rank. Throws InputError, also for a single key that has no
/// place in `base`.
std::shared_ptr<LoraAdapter> read_lora(const fs::path& path, Module& base, const NativeLayers& native,
                                       at::Device device = at::kCPU);

/// Writes in fp32 with alpha / r multiplied into B, so that the strength is the same whether or not a reader
/// looks for an alpha. PEFT's config goes beside the file. Writes in place: the caller stages the files.
void write_lora(const fs::path& file, const LoraAdapter& adapter, LoraDialect dialect,
                const NativeLayers& native, TextMap metadata = {});

/// What the keys of a layer start with.
std::string lora_key_stem(LoraDialect dialect, std::string layer);

}  // namespace calotype
