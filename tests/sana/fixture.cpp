#include "tests/sana/fixture.h"

#include "core/formats/weights.h"

namespace calotype::test {

INSTANTIATE_TEST_SUITE_P(, Sana, testing::ValuesIn(devices_to_test()), device_test_name);

fs::path sana_reference(const std::string& relative) {
  return source_path("tests/reference/sana") / relative;
}

const Tensor& sana_case(const std::string& name) {
  return reference_tensors("sana").at(name);
}

testing::AssertionResult matches_case(const Tensor& actual, const std::string& name, double tolerance) {
  const Tensor& expected = sana_case(name);
  const auto largest = expected.abs().max().item<double>();
  return is_near(actual, expected, tolerance * largest) << " in " << name;
}

const sana::PromptEncoder& sana_prompt_encoder() {
  static const sana::PromptEncoder encoder(sana_reference("model"));
  return encoder;
}

std::shared_ptr<sana::Transformer> Sana::transformer_in(const std::string& folder) {
  auto network = std::make_shared<sana::Transformer>(
      sana::Architecture::read(PublishedConfig::beside(sana_reference(folder))));
  load_weights(*network, read_weights(sana_reference(folder)), {device()}, folder);
  return network;
}

std::shared_ptr<sana::Discriminator> Sana::stored_heads() {
  auto heads = std::make_shared<sana::Discriminator>(48, 2);
  load_weights(*heads, read_weights(sana_reference("distill/disc_heads.pt")), {device()}, "The fixture");
  return heads;
}

sana::Condition Sana::dit_condition(const std::string& times) {
  // The stored guidance is what the network embeds: a tenth of the scale.
  return {input(times), {input("dit.text"), input("dit.mask") == 1}, input("dit.guidance") * 10};
}

sana::PromptEncoder::Tokens Sana::instructed_tokens(const std::string& prompt, int64_t length) {
  // The instruction ends in a space, which joins the prompt's first word.
  sana::PromptEncoder::Tokens tokens = sana_prompt_encoder().tokenize(prompt, {" ", length});
  if (prompt.empty()) return tokens;
  tokens.first_kept = reference_cases("sana")["text"]["instruction_token_count"].get<int64_t>() - 1;
  const auto* stored = sana_case("text.input_ids").const_data_ptr<int64_t>();
  tokens.ids.insert(tokens.ids.begin() + 1, stored + 1, stored + tokens.first_kept);
  return tokens;
}

sana::Text Sana::instructed(const std::vector<std::string>& prompts, Pass& pass) {
  std::vector<sana::PromptEncoder::Tokens> tokens(prompts.size());
  std::ranges::transform(prompts, tokens.begin(),
                         [](const std::string& prompt) { return instructed_tokens(prompt); });
  return sana::Text::padded(sana_prompt_encoder().encode(tokens, false, pass), pass.device);
}

}  // namespace calotype::test
