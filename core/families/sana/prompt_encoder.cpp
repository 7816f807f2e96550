#include "core/families/sana/prompt_encoder.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/weights.h"
#include "core/nn/packed_weights.h"
#include "core/text/unicode.h"
#include "core/train/pipeline_folder.h"

namespace calotype::sana {

std::string read_instruction(const fs::path& file) {
  constexpr size_t kLargestInstruction = 100'000;
  std::string text;
  try {
    text = read_file(file, kLargestInstruction);
  } catch (const IoError& error) {
    throw InputError(cat(error.what(), ". Give a text file."));
  }
  if (!unicode::is_utf8(text)) throw InputError(cat(file.string(), " is not UTF-8 text. Save it as that."));
  if (lower_ascii(file.extension().string()) == ".json") {
    const Json json = parse_json(text, file.string());
    const Json lines = json.is_object() ? json.value("lines", Json()) : json;
    if (!lines.is_array() || !std::ranges::all_of(lines, [](const Json& line) { return line.is_string(); }))
      throw InputError(cat(file.string(), " must be a list of lines of text, or have one under `lines`."));
    return join(lines.get<std::vector<std::string>>(), "\n");
  }
  for (const char ending : {'\n', '\r'}) {
    if (text.ends_with(ending)) text.pop_back();
  }
  return text;
}

PromptEncoder::PromptEncoder(const fs::path& pipeline)
    : pipeline_(pipeline),
      tokenizer_(Tokenizer::read(pipeline / kTokenizerFile)),
      network_(std::make_shared<Gemma2>(
          Gemma2Config::read(PublishedConfig::beside(pipeline / kTextEncoderFolder)))),
      weights_(read_weights(pipeline / kTextEncoderFolder)) {
  check_weights(*network_, weights_, pipeline / kTextEncoderFolder);
  const std::string file = pipeline / kTokenizerFile;
  check_vocabulary(tokenizer_, file, network_->config().vocabulary);
  if (tokenizer_.encode("") != TokenIds{tokenizer_.id_of("<bos>").value_or(-1)})
    throw InputError(file +
                     " must put <bos> before a text, and nothing after it. Sana needs Gemma's tokenizer.");
}

void PromptEncoder::check(const Reading& reading) const {
  const int64_t taken = std::ssize(tokenizer_.encode(reading.instruction));
  if (const int64_t window = network_->config().window; taken + reading.length > window) {
    throw InputError(cat("An instruction of ", taken, " tokens and a prompt of ", reading.length,
                         " are more than the ", window,
                         " that Gemma sees at once. Shorten the instruction_file."));
  }
}

PromptEncoder::Tokens PromptEncoder::tokenize(std::string_view prompt, const Reading& reading) const {
  const std::string text = unicode::stripped(unicode::lower_case(prompt));
  if (text.empty() || reading.instruction.empty()) return {tokenizer_.encode(text, reading.length)};
  // The instruction's last token, a space, usually joins the prompt's first word.
  const int64_t first_kept = std::ssize(tokenizer_.encode(reading.instruction)) - 1;
  return {tokenizer_.encode(reading.instruction + text, first_kept + reading.length - 1), first_kept};
}

Tensors PromptEncoder::encode(const std::vector<Tokens>& prompts, bool softcap, Pass& pass) const {
  const at::NoGradGuard frozen;
  Tensors rows;
  std::vector<int64_t> counts;
  for (const Tokens& tokens : prompts) {
    rows.push_back(at::tensor(tokens.ids));
    counts.push_back(std::ssize(tokens.ids));
  }
  const Tensor ids = at::pad_sequence(rows, /*batch_first=*/true);
  const PackedWeights loaded(network_, weights_, {pass.device, pass.dtype},
                             {stored_dtype(weights_), WeightStorage::Place::File},
                             pipeline_ / kTextEncoderFolder);
  rows =
      network_->hidden_states(ids, at::arange(ids.size(1)) < at::tensor(counts).unsqueeze(1), softcap, pass)
          .unbind();
  for (size_t index = 0; index < rows.size(); ++index)
    rows[index] =
        at::cat({rows[index].slice(0, 0, 1), rows[index].slice(0, prompts[index].first_kept, counts[index])});
  return rows;
}

uint64_t PromptEncoder::fingerprint() const {
  return text_fingerprint(pipeline_, weights_);
}

}  // namespace calotype::sana
