#pragma once

#include "core/encoders/t5.h"
#include "core/hub/fetch.h"
#include "core/text/tokenizer.h"

namespace calotype::wan {

/// What the published models were trained with. The transformer attends to the padding too, so another length
/// gives another clip.
inline constexpr int64_t kPromptLength = 512;

/// Whether a model's folder has UMT5 in it, in either layout.
bool has_text_encoder(const fs::path& folder);

/// Prompts -> UMT5's last states. Its weights stay in their files.
class PromptEncoder {
 public:
  /// From ModelDescription::text_encoder. Of a model on the hub, only what reads prompts is fetched. Throws
  /// InputError.
  PromptEncoder(const Json& description, FetchOptions fetch);

  /// Cleaned and cut to length, with their end marks.
  std::vector<TokenIds> tokenize(const std::vector<std::string>& prompts) const;
  /// [its tokens, width] for each prompt, without gradients. The weights pass through memory a layer at a
  /// time.
  Tensors encode(const std::vector<std::string>& prompts, Pass& pass) const;

  const StoredT5& stored() const { return stored_; }
  const fs::path& tokenizer_file() const { return tokenizer_file_; }
  /// Of all that decides a prompt's states.
  uint64_t fingerprint() const;

 private:
  PromptEncoder(const Json& description, const fs::path& folder);

  int64_t length_;
  fs::path encoder_path_;
  fs::path tokenizer_file_;
  StoredT5 stored_;
  Tokenizer tokenizer_;
};

}  // namespace calotype::wan
