#include "core/families/flux2/prompt_encoder.h"

#include <array>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/weights.h"
#include "core/nn/packed_weights.h"
#include "core/train/pipeline_folder.h"

namespace calotype::flux2 {
namespace {

constexpr std::array<int64_t, 3> kTextDepths = {9, 18, 27};

int64_t padding_id_of(const Tokenizer& tokenizer, const fs::path& file) {
  const auto id_of = [&](const char* token) {
    if (const auto id = tokenizer.id_of(token)) return *id;
    throw InputError(
        cat(file.string(), " lacks the token ", token, ". FLUX.2-klein needs Qwen3's tokenizer."));
  };
  // Without these the chat would be spelt out letter by letter, and no error would show it.
  for (const char* token : {"<|im_start|>", "<|im_end|>", "<think>", "</think>"}) id_of(token);
  return id_of("<|endoftext|>");
}

}  // namespace

std::string chat_text(std::string_view prompt) {
  return cat("<|im_start|>user\n", prompt, "<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\n");
}

PromptEncoder::PromptEncoder(const fs::path& pipeline)
    : pipeline_(pipeline),
      tokenizer_(Tokenizer::read(pipeline / kTokenizerFile)),
      padding_id_(padding_id_of(tokenizer_, pipeline / kTokenizerFile)),
      network_(std::make_shared<Qwen3>(
          Qwen3Config::read(PublishedConfig::beside(pipeline / kTextEncoderFolder), kTextDepths.back()))),
      weights_(network_->needed_of(read_weights(pipeline / kTextEncoderFolder))) {
  check_weights(*network_, weights_, pipeline / kTextEncoderFolder);
  check_vocabulary(tokenizer_, pipeline / kTokenizerFile, network_->config().vocabulary);
}

PromptEncoder::Tokens PromptEncoder::tokenize(const std::vector<std::string>& prompts, int64_t length) const {
  TokenIds rows;
  std::vector<int64_t> counts;
  for (const std::string& prompt : prompts) {
    TokenIds ids = tokenizer_.encode(chat_text(prompt));
    counts.push_back(std::ssize(ids));
    ids.resize(length, padding_id_);
    rows.insert(rows.end(), ids.begin(), ids.end());
  }
  return {at::tensor(rows).view({-1, length}), at::arange(length) < at::tensor(counts).unsqueeze(1)};
}

Tensor PromptEncoder::encode(const std::vector<std::string>& prompts, Pass& pass, int64_t length) const {
  const at::NoGradGuard frozen;
  const Tokens tokens = tokenize(prompts, length);
  const PackedWeights loaded(network_, weights_, {pass.device, pass.dtype},
                             {stored_dtype(weights_), WeightStorage::Place::File},
                             pipeline_ / kTextEncoderFolder);
  return at::cat(
      network_->hidden_states(tokens.ids, tokens.is_text, {kTextDepths.begin(), kTextDepths.end()}, pass),
      -1);
}

uint64_t PromptEncoder::fingerprint() const {
  return text_fingerprint(pipeline_, weights_);
}

int64_t PromptEncoder::width() const {
  return std::ssize(kTextDepths) * network_->config().width;
}

}  // namespace calotype::flux2
