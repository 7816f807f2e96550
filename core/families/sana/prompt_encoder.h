#pragma once

#include "core/encoders/gemma2.h"
#include "core/text/tokenizer.h"

namespace calotype::sana {

/// What the published models were trained with.
inline constexpr int64_t kPromptLength = 300;

/// How prompts are read.
struct Reading {
  std::string instruction;  ///< goes before every prompt but the empty one
  int64_t length = kPromptLength;
  bool softcap = false;

  bool operator==(const Reading&) const = default;
};

/// A file's text without a final line break; or for JSON, its list of `lines` joined by line breaks. Throws
/// InputError.
std::string read_instruction(const fs::path& file);

/// Prompts -> Gemma-2's last states.
class PromptEncoder {
 public:
  struct Tokens {
    TokenIds ids;
    int64_t first_kept =
        1;  ///< the states between the first and this one are the instruction's, and are dropped
  };

  /// From a diffusers folder's `tokenizer` and `text_encoder`. The weights stay in their files, and pass
  /// through memory a layer at a time. Throws InputError.
  explicit PromptEncoder(const fs::path& pipeline);

  /// Throws InputError if the instruction leaves no room for prompts.
  void check(const Reading& reading) const;
  Tokens tokenize(std::string_view prompt, const Reading& reading) const;
  /// [T, width()] for each, where T is its own length without padding. In the dtype of the pass, and without
  /// gradients.
  Tensors encode(const std::vector<Tokens>& prompts, bool softcap, Pass& pass) const;

  int64_t width() const { return network_->config().width; }
  /// Of the tokenizer and the weights.
  uint64_t fingerprint() const;

 private:
  fs::path pipeline_;
  Tokenizer tokenizer_;
  std::shared_ptr<Gemma2> network_;
  StoredTensors weights_;
};

}  // namespace calotype::sana
