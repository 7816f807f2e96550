#include "core/formats/weights.h"
#include "tests/sana/fixture.h"
#include "tests/sana/instruction.h"

namespace calotype::test {
namespace {

TokenIds unpadded(const Tensor& row) {
  const Tensor ids = row.masked_select(row != 0);
  return {ids.const_data_ptr<int64_t>(), ids.const_data_ptr<int64_t>() + ids.numel()};
}

/// The stored states at the padding are never attended to, and are not computed here.
void expect_states(const Tensor& actual, const Tensor& stored, const Tensor& mask) {
  const auto count = mask.sum().item<int64_t>();
  EXPECT_TRUE(mask.slice(0, 0, count).all().item<bool>());
  const Tensor expected = stored.slice(0, 0, count);
  EXPECT_TRUE(is_near(actual, expected, kSanaOutputTolerance * expected.abs().max().item<double>()));
}

TEST_P(Sana, GemmaMatchesTransformersWithAndWithoutItsCap) {
  const fs::path folder = sana_reference("model/text_encoder");
  Gemma2 gemma(Gemma2Config::read(PublishedConfig::beside(folder)));
  load_weights(gemma, read_weights(folder), {device()}, "The fixture");
  Pass pass = new_pass();
  const Tensor& ids = sana_case("gemma.input_ids");
  const Tensor& mask = sana_case("gemma.mask");
  EXPECT_TRUE(matches_case(gemma.embed(ids, pass), "gemma.embedded"));
  pass.blocks.tap(gemma.layer(0));
  EXPECT_TRUE(matches_case(gemma.hidden_states(ids, mask, false, pass), "gemma.out"));
  EXPECT_TRUE(matches_case(pass.blocks.tapped(gemma.layer(0))[0], "gemma.layer0"));
  EXPECT_TRUE(matches_case(gemma.hidden_states(ids, mask, true, pass), "gemma.out_softcap"));
}

TEST_P(Sana, PromptsAreCutAndLoseTheirInstructionAsInDiffusers) {
  Pass pass = new_pass();
  for (const std::string name : {"text", "text_short"}) {
    const Json& settings = reference_cases("sana")[name];
    std::vector<sana::PromptEncoder::Tokens> tokens;
    for (const Json& prompt : settings["prompts"])
      tokens.push_back(instructed_tokens(prompt, settings["max_sequence_length"]));
    const Tensors states = sana_prompt_encoder().encode(tokens, false, pass);
    for (int64_t row = 0; row < std::ssize(tokens); ++row) {
      EXPECT_EQ(tokens[row].ids, unpadded(sana_case(name + ".input_ids")[row]));
      expect_states(states[row], sana_case(name + ".embeds")[row], sana_case(name + ".mask")[row]);
    }
  }
}

TEST_P(Sana, TheEmptyPromptGetsNoInstruction) {
  Pass pass = new_pass();
  const sana::PromptEncoder& encoder = sana_prompt_encoder();
  expect_states(encoder.encode({encoder.tokenize("", {"Say this: "})}, false, pass)[0],
                sana_case("text.empty_embeds")[0], sana_case("text.empty_mask")[0]);
}

TEST(SanaText, AnInstructionKeepsItsCapitalsAndDoesNotCountTowardsTheLength) {
  const sana::PromptEncoder& encoder = sana_prompt_encoder();
  const auto tokens = encoder.tokenize(" A FOX ", {"User Prompt: "});
  EXPECT_EQ(tokens.ids, reference_cases("sana")["tokenizer"][4]["ids"].get<TokenIds>());
  EXPECT_EQ(tokens.first_kept, 4);
  EXPECT_EQ(encoder.tokenize("a red fox", {"User Prompt: ", 3}).ids, (TokenIds{2, 400, 381, 271, 306, 396}));
  EXPECT_EQ(encoder.tokenize("a red fox", {"", 3}).ids, (TokenIds{2, 280, 396}));
  EXPECT_THAT(refusal_of([&] { encoder.check({std::string(4000, '7')}); }),
              HasSubstr("Shorten the instruction_file"));
}

TEST(SanaText, TheAuthorsInstructionGivesTheStoredIds) {
  SKIP_WITHOUT_INSTRUCTION();
  const std::string instruction = sana::read_instruction(authors_instruction());
  EXPECT_EQ(sana::read_instruction(authors_instruction(".json")), instruction);
  for (const std::string name : {"text", "text_short"}) {
    const Json& settings = reference_cases("sana")[name];
    for (const int64_t row : {0, 1}) {
      const auto tokens = sana_prompt_encoder().tokenize(settings["prompts"][row].get<std::string>(),
                                                         {instruction, settings["max_sequence_length"]});
      EXPECT_EQ(tokens.ids, unpadded(sana_case(name + ".input_ids")[row]));
      EXPECT_EQ(tokens.first_kept + 1, reference_cases("sana")["text"]["instruction_token_count"]);
    }
  }
}

TEST(SanaText, InstructionFilesAreTextOrAListOfLines) {
  const Workspace workspace;
  const auto read = [&](const char* name, const char* bytes) {
    return sana::read_instruction(workspace.write(name, bytes));
  };
  EXPECT_EQ(read("a.txt", "One\nTwo: \r\n"), "One\nTwo: ");
  EXPECT_EQ(read("a.json", R"({"lines": ["One", "Two: "]})"), "One\nTwo: ");
  EXPECT_EQ(read("b.json", R"(["One", "Two: "])"), "One\nTwo: ");
  EXPECT_THAT(refusal_of([&] { read("c.json", R"({"lines": [1]})"); }),
              HasSubstr("c.json must be a list of lines"));
  EXPECT_THAT(refusal_of([&] { read("b.txt", "\xff"); }), HasSubstr("b.txt is not UTF-8"));
  EXPECT_THAT(refusal_of([&] { sana::read_instruction(workspace / "absent"); }), HasSubstr("absent"));
}

}  // namespace
}  // namespace calotype::test
