#include "core/train/t5_prompts.h"

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/formats/t5_names.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"
#include "core/text/cleaning.h"
#include "core/train/pipeline_folder.h"
#include "core/train/resident_encoders.h"

namespace calotype {
namespace {

using T5Files = std::pair<fs::path, fs::path>;

/// Within a model's folder. An encoder without a name is the folder itself.
std::vector<T5Files> t5_layouts() {
  const fs::path inner = "umt5-xxl";
  return {{kTextEncoderFolder, kTokenizerFile},
          {kNativeTextEncoder, kNativeTokenizer},
          {kNativeTextEncoder, inner / "tokenizer.json"},
          {inner / kNativeTextEncoder, inner / "umt5-xxl/tokenizer.json"},
          {"", "tokenizer.json"}};
}

/// The first layout that is whole, or else the first that has its encoder.
std::optional<T5Files> t5_files_in(const fs::path& folder) {
  std::optional<T5Files> partial;
  for (const auto& [encoder, tokenizer] : t5_layouts()) {
    T5Files files = {encoder.empty() ? folder : folder / encoder, folder / tokenizer};
    if (!fs::exists(files.first)) continue;
    if (fs::exists(files.second)) return files;
    if (!partial && !encoder.empty()) partial = files;
  }
  return partial;
}

T5Files fetch_t5_files(const std::string& path_or_name, FetchOptions fetch) {
  fetch.components = {kTextEncoderFolder, "tokenizer"};
  fetch.parts.clear();
  for (const auto& [encoder, tokenizer] : t5_layouts()) {
    if (!encoder.empty()) fetch.parts.push_back(encoder);
    fetch.parts.push_back(tokenizer);
  }
  const fs::path folder = model_files(path_or_name, fetch);
  if (const auto files = t5_files_in(folder)) return *files;
  throw InputError(cat(folder.string(), " has neither ", kTextEncoderFolder, "/ nor ", kNativeTextEncoder,
                       " nor tokenizer.json. Name the folder of a whole model, or of UMT5 or Flan-T5."));
}

}  // namespace

bool has_text_encoder(const fs::path& folder) {
  return t5_files_in(folder).has_value();
}

PromptEncoder::PromptEncoder(const Json& description, FetchOptions fetch)
    : PromptEncoder(description, fetch_t5_files(description.at("path"), std::move(fetch))) {}

PromptEncoder::PromptEncoder(const Json& description, const T5Files& files)
    : length_(description.at("tokens")),
      encoder_path_(files.first),
      tokenizer_file_(files.second),
      stored_(open_t5(encoder_path_)),
      tokenizer_(Tokenizer::read(tokenizer_file_)) {
  stored_.weights = with_replacements(std::move(stored_.weights), description);
  T5Encoder network(stored_.config);
  check_weights(network, stored_.weights, encoder_path_);
  check_vocabulary(tokenizer_, tokenizer_file_, stored_.config.vocabulary);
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
  const auto network =
      load_encoder(std::make_shared<T5Encoder>(stored_.config), stored_.weights, pass, encoder_path_);
  Tensors states = network->forward(rows, pass).unbind();
  for (size_t at = 0; at < rows.size(); ++at) states[at] = states[at].narrow(0, 0, std::ssize(rows[at]));
  return states;
}

uint64_t PromptEncoder::fingerprint() const {
  return hash_stored(stored_.weights, hash_bytes(cat(length_, to_json_text(stored_.config.to_config())),
                                                 hash_file(tokenizer_file_)));
}

TextStates PromptEncoder::states(const Compute& compute) const {
  constexpr int64_t kUsualTokens = 128;
  const Pass plain = {compute.device, compute.dtype, BlockRunner()};
  return TextStates(
      {.encode =
           [this, plain](const std::vector<std::string>& prompts) {
             Pass pass = plain;
             return encode(prompts, pass);
           },
       .fingerprint = [this, plain] { return hash_bytes(cat("UMT5 states ", plain.dtype), fingerprint()); },
       .bytes_per_prompt = kUsualTokens * stored_.config.width * at::elementSize(plain.dtype),
       .prompts_at_once = plain.device.is_cpu() ? 8U : 32U});
}

}  // namespace calotype
