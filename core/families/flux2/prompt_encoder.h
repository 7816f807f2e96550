#pragma once

#include "core/encoders/qwen3.h"
#include "core/text/tokenizer.h"

namespace calotype::flux2 {

/// What the published models were trained with. The transformer attends to the padding too, so another length
/// gives another picture.
inline constexpr int64_t kPromptLength = 512;

/// A prompt as one turn of a chat, up to where Qwen3 would begin an answer without thinking.
std::string chat_text(std::string_view prompt);

/// Prompts -> Qwen3's states after 9, 18 and 27 layers, side by side.
class PromptEncoder {
 public:
  struct Tokens {
    Tensor ids;      ///< [B, T]
    Tensor is_text;  ///< [B, T]: false for padding
  };

  /// From a diffusers folder's `tokenizer` and `text_encoder`. The weights stay in their files, and
  /// pass through memory a layer at a time. Throws InputError.
  explicit PromptEncoder(const fs::path& pipeline);

  /// Cut or padded to `length`, on the right. A long prompt loses the end of its chat.
  Tokens tokenize(const std::vector<std::string>& prompts, int64_t length) const;
  /// -> [B, length, width()], in the dtype of the pass and without gradients
  Tensor encode(const std::vector<std::string>& prompts, Pass& pass, int64_t length = kPromptLength) const;

  int64_t width() const;
  /// Of the tokenizer and the weights.
  uint64_t fingerprint() const;

 private:
  fs::path pipeline_;
  Tokenizer tokenizer_;
  int64_t padding_id_;
  std::shared_ptr<Qwen3> network_;
  StoredTensors weights_;
};

}  // namespace calotype::flux2
