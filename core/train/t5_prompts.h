#pragma once

#include "core/encoders/t5.h"
#include "core/hub/fetch.h"
#include "core/text/tokenizer.h"
#include "core/train/compute.h"
#include "core/train/text_states.h"

namespace calotype {

/// Whether a model's folder has UMT5 or Flan-T5 in it: as diffusers, transformers, or the authors of Wan or
/// of GRN lay it out.
bool has_text_encoder(const fs::path& folder);

/// Prompts -> the last states of UMT5 or Flan-T5. Its weights stay in their files.
class PromptEncoder {
 public:
  /// From ModelDescription::text_encoder: {"tokens": the most, "path": a folder or a hub name}. Of a model on
  /// the hub, only what reads prompts is fetched. Throws InputError.
  PromptEncoder(const Json& description, FetchOptions fetch);

  /// Cleaned and cut to length, with their end marks.
  std::vector<TokenIds> tokenize(const std::vector<std::string>& prompts) const;
  /// [its tokens, width] for each prompt, without gradients. The weights pass through memory a layer at a
  /// time.
  Tensors encode(const std::vector<std::string>& prompts, Pass& pass) const;
  /// The same, through a cache. It must not outlive this.
  TextStates states(const Compute& compute) const;

  const StoredT5& stored() const { return stored_; }
  const fs::path& tokenizer_file() const { return tokenizer_file_; }
  /// Of all that decides a prompt's states.
  uint64_t fingerprint() const;

 private:
  /// The encoder's weights, and its tokenizer.json.
  PromptEncoder(const Json& description, const std::pair<fs::path, fs::path>& files);

  int64_t length_;
  fs::path encoder_path_;
  fs::path tokenizer_file_;
  StoredT5 stored_;
  Tokenizer tokenizer_;
};

}  // namespace calotype
