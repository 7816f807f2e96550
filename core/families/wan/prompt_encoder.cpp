#include "core/families/wan/prompt_encoder.h"

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/families/wan/spec.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"
#include "core/nn/packed_weights.h"
#include "core/text/cleaning.h"

namespace calotype::wan {
namespace {

constexpr const char* kEncoderFolder = "text_encoder";

fs::path text_folder(const std::string& path_or_name, FetchOptions fetch) {
  fetch.components = {kEncoderFolder, "tokenizer"};
  fetch.parts = {kNativeTextEncoder, kNativeTokenizer};
  fs::path folder = model_files(path_or_name, fetch);
  if (has_text_encoder(folder)) return folder;
  throw InputError(cat(folder.string(), " has neither ", kEncoderFolder, "/ nor ", kNativeTextEncoder,
                       ". Name the folder of a whole Wan model."));
}

}  // namespace

bool has_text_encoder(const fs::path& folder) {
  return fs::is_directory(folder / kEncoderFolder) || fs::exists(folder / kNativeTextEncoder);
}

PromptEncoder::PromptEncoder(const Json& description, FetchOptions fetch)
    : PromptEncoder(description, text_folder(description.at("path"), std::move(fetch))) {}

PromptEncoder::PromptEncoder(const Json& description, const fs::path& folder)
    : length_(description.at("tokens")),
      encoder_path_(folder /
                    (fs::is_directory(folder / kEncoderFolder) ? kEncoderFolder : kNativeTextEncoder)),
      tokenizer_file_(folder /
                      (fs::is_directory(encoder_path_) ? "tokenizer/tokenizer.json" : kNativeTokenizer)),
      stored_(open_t5(encoder_path_)),
      tokenizer_(Tokenizer::read(tokenizer_file_)) {
  stored_.weights = with_replacements(std::move(stored_.weights), description);
  T5Encoder network(stored_.config);
  check_weights(network, stored_.weights, encoder_path_);
  if (tokenizer_.largest_id() >= stored_.config.vocabulary) {
    throw InputError(cat(tokenizer_file_.string(), " has ids up to ", tokenizer_.largest_id(),
                         ", but the text encoder knows ", stored_.config.vocabulary,
                         " tokens. Check that they belong together."));
  }
}

std::vector<TokenIds> PromptEncoder::tokenize(const std::vector<std::string>& prompts) const {
  std::vector<TokenIds> rows(prompts.size());
  std::ranges::transform(prompts, rows.begin(), [&](const std::string& prompt) {
    return tokenizer_.encode(clean_prompt(prompt), length_);
  });
  return rows;
}

Tensors PromptEncoder::encode(const std::vector<std::string>& prompts, Pass& pass) const {
  const at::NoGradGuard frozen;
  const std::vector<TokenIds> rows = tokenize(prompts);
  const auto network = std::make_shared<T5Encoder>(stored_.config);
  const PackedWeights loaded(network, stored_.weights, {pass.device, pass.dtype},
                             {stored_dtype(stored_.weights), WeightStorage::Place::File}, encoder_path_);
  Tensors states = network->forward(rows, pass).unbind();
  for (size_t at = 0; at < rows.size(); ++at) states[at] = states[at].narrow(0, 0, std::ssize(rows[at]));
  return states;
}

uint64_t PromptEncoder::fingerprint() const {
  return hash_stored(stored_.weights, hash_bytes(cat(length_, to_json_text(stored_.config.to_config())),
                                                 hash_file(tokenizer_file_)));
}

}  // namespace calotype::wan
