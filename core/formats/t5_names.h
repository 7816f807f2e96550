#pragma once

// Where the authors of Wan put UMT5 in a model's folder. Those of GRN use the same file.
namespace calotype {

inline constexpr const char* kNativeTextEncoder = "models_t5_umt5-xxl-enc-bf16.pth";
inline constexpr const char* kNativeTokenizer = "google/umt5-xxl/tokenizer.json";

}  // namespace calotype
