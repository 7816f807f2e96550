#include "core/config/config.h"

#include <gmock/gmock.h>

#include "core/base/paths.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/config/reference.h"
#include "core/families/catalog.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kMinimal = "model: {family: nit}\ndata: {path: pictures}\n";

ConfigReading reading_of(const std::string& text, std::vector<std::string> overrides = {}) {
  return read_config({text, "/project/my.yaml", std::move(overrides)}, family_catalog());
}

std::string problems_of(const std::string& text, std::vector<std::string> overrides = {}) {
  std::string all;
  for (const Problem& problem : reading_of(text, std::move(overrides)).problems) all += problem.text() + "\n";
  return all;
}

std::string replaced(const std::string& text, char from, const std::string& to) {
  return join(split(text, from), to);
}

TEST(Config, AModelAndADatasetAreEnough) {
  const auto [settings, problems] = reading_of(kMinimal);
  EXPECT_THAT(problems, IsEmpty());
  EXPECT_EQ(settings.get("data.path"), "/project/pictures");
  EXPECT_EQ(settings.get("model.preset"), "tiny");
  EXPECT_EQ(settings.get("train.name"), "my");
  EXPECT_EQ(settings.section<OptimizerConfig>("optimizer").betas, (std::vector{0.9, 0.95}));  // the family's
}

TEST(Config, AFileAsPeopleTypeItEqualsTheCleanOne) {
  const std::string clean =
      "model:\n  family: nit\ndata:\n  path: " + (home_folder() / "x").string() +
      "\n  flip: true\noptimizer:\n  learning_rate: 0.0001\n  schedule: cosine\ntrain:\n  steps: 10000\n";
  const std::string typed =
      "---\n# café\nmodel: {family: NiT}   \ndata:\n    path: ~/x/\n    flip: Yes\n    resolution: ~\n\n"
      "optimizer: {learning_rate: '1e-4', schedule: \"Cosine\"}\ntrain.steps: 1e4\npreview:\nema: {}\n...";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : clean) utf16 += {letter, '\0'};
  const std::string expected = reading_of(clean).settings.to_yaml();
  for (const std::string& text :
       {typed, "\xEF\xBB\xBF" + replaced(typed, '\n', "\r\n"), replaced(clean, '\n', "\r"), utf16,
        "# caf\xE9\n" + clean,
        clean + "  seed: \"0\"\n  accumulate: +1.0\n  max_skipped_steps: 0_5\n\t\n\t# note\n"}) {
    EXPECT_EQ(problems_of(text), "") << text;
    EXPECT_EQ(reading_of(text).settings.to_yaml(), expected) << text;
  }
}

TEST(Config, AnErrorGivesFileLineKeyAndWhatIsAllowed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"optimizer:\n  learning_rate: -0.001",
       "my.yaml:4: optimizer.learning_rate must be a number above 0, but is '-0.001'"},
      {"optimizer:\n  learning_rate: 0,001", "Write numbers without commas"},
      {"optimizer:\n  learning_rate: .nan", "must be a number above 0"},
      {"optimizer:\n  learning_rate: inf", "must be a number above 0"},
      {"optimizer:\n  lerning_rate: 1",
       "my.yaml:4: unknown key 'optimizer.lerning_rate'. Did you mean 'optimizer.learning_rate'?"},
      {"optimizer:\n  lr: 1", "Did you mean 'optimizer.learning_rate'?"},
      {"optimiser:\n  learning_rate: 1", "Did you mean 'optimizer.learning_rate'?"},
      {"train:\n  batch_size: 1", "Did you mean 'data.batch_size'?"},
      {"learning_rate: 1", "my.yaml:3: unknown key 'learning_rate'. Did you mean 'optimizer.learning_rate'?"},
      {"train:\n  banana: 1", "The keys of train are name, steps"},
      {"banana:", "The sections are model, method"},
      {"optimizer: {schedule: cosin}",
       "must be one of constant, linear, cosine, but is 'cosin'. Did you mean 'cosine'?"},
      {"optimizer: {betas: [0.9]}", "must be a list of 2, each a number of at least 0 and below 1"},
      {"train: {steps: 2.5}", "train.steps must be a whole number"},
      {"train: {steps: 10.000}", "Write it without the point"},
      {"train: {seed: 1e30}", "train.seed must be a whole number"},
      {"train: {steps: [1]}", "but is a list of 1"},
      {"train: {recompute: maybe}", "must be true or false"},
      {"train:\n  steps: 1\n  steps: 2", "my.yaml:5: duplicate key 'train.steps', first given on line 4"},
      {"train: {steps: 1}\ntrain.steps: 2", "my.yaml:4: duplicate key 'train.steps'"},
      {"data: {flip: true}", "my.yaml:3: duplicate key 'data', first given on line 2"},
      {"train:\n  steps: 1\n  epochs: 2", "my.yaml:5: train.epochs cannot be set together with train.steps"},
      {"train:\n  steps:5", "with a space after each colon"},
      {"train:\n\tsteps: 5", "my.yaml:4: this line is indented with a tab"},
      {"train:\n\xC2\xA0\xC2\xA0steps: 5", "my.yaml:4: this line is indented with non-breaking spaces"},
      {"train:\n  steps:\xC2\xA0 5", "my.yaml:4: a non-breaking space follows the colon"},
      {"```", "my.yaml:3: this is a Markdown fence"},
      {"train: {steps: 5", "not valid YAML"},
      {"---\ntrain: {steps: 5}", "my.yaml:4: a second YAML document"},
      {"model.heads: 3", "my.yaml:3: model.heads does not fit: the width (128) must be a multiple"},
      {"method: {class_dropout: 0}\nsample: {guidance: 2}", "my.yaml:4: sample.guidance must be 1"}};
  for (const auto& [addition, message] : cases)
    EXPECT_THAT(problems_of(kMinimal + addition), HasSubstr(message));
}

TEST(Config, EveryProblemIsReportedAtOnce) {
  EXPECT_THAT(problems_of(""),
              AllOf(HasSubstr("model.family is missing"), HasSubstr("data.path is missing")));
  EXPECT_EQ(reading_of(kMinimal + "train: {steps: 0, sed: 1}\nema: {decay: 1}").problems.size(), 3U);
}

TEST(Config, OverridesWinAndStartAtTheWorkingDirectory) {
  const auto [settings, problems] =
      reading_of(kMinimal + "train: {steps: 5}",
                 {"data.path=other", "train.epochs=2", "preview.labels=1,2", "train.name=a: b # c=d"});
  EXPECT_THAT(problems, IsEmpty());
  EXPECT_EQ(settings.get("data.path"), (fs::current_path() / "other").string());
  EXPECT_TRUE(settings.get("train.steps").is_null());
  EXPECT_EQ(settings.get("preview.labels"), Json({1, 2}));
  EXPECT_EQ(settings.get("train.name"), "a: b # c=d");
  EXPECT_THAT(problems_of(kMinimal, {"train.stpes=1"}),
              HasSubstr("--set: unknown key 'train.stpes'. Did you mean 'train.steps'?"));
  EXPECT_THAT(problems_of(kMinimal, {"train.steps"}), HasSubstr("must have the form key=value"));
}

TEST(Config, TheResolvedFormReadsBackTheSame) {
  const std::string alphabet = "ab 01:#-'\"\\\n\t~[]{},&*!%@`";
  for (int trial = 0; trial < 200; ++trial) {
    RandomStream random(1, "round trip", trial);
    Settings settings = reading_of(kMinimal).settings;
    std::string text = std::vector<std::string>{"x", "null", "no", "1e3", "é"}[random.below(5)];
    for (uint64_t left = random.below(6); left > 0; --left)
      text.insert(0, 1, alphabet[random.below(alphabet.size())]);
    settings.resolve("train.name", text);
    settings.resolve("data.class_names", {text, "b"});
    settings.resolve("optimizer.learning_rate", std::pow(10, -20 * random.uniform()));
    const ConfigReading again = reading_of(settings.to_yaml());
    ASSERT_THAT(again.problems, IsEmpty()) << settings.to_yaml();
    ASSERT_THAT(changes_between(settings, again.settings), IsEmpty()) << settings.to_yaml();
  }
  EXPECT_THAT(reading_of(kMinimal).settings.to_yaml(),
              HasSubstr("epsilon: 1.0e-06"));  // YAML 1.1 needs the point
}

TEST(Config, DamagedTextGivesProblemsAndNeverThrows) {
  const std::string whole = read_file(source_path("configs/quickstart.yaml"));
  int refused = 0;
  for (int trial = 0; trial < 500; ++trial) {
    RandomStream random(2, "damage", trial);
    std::string text = whole;
    for (int edit = 0; edit < 4; ++edit)
      text[random.below(text.size())] = static_cast<char>(random.below(256));
    refused += reading_of(text).problems.empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 250);
  EXPECT_THAT(problems_of("a: &a [*a, *a]"), HasSubstr("too large or too deeply nested"));
  EXPECT_THAT(problems_of(std::string(100'000, '[')), HasSubstr("my.yaml"));
}

TEST(Config, AMissingPathIsNamedWithItsLine) {
  const std::vector<Problem> problems = missing_paths(reading_of(kMinimal).settings);
  ASSERT_EQ(problems.size(), 1U);
  EXPECT_THAT(problems[0].text(),
              HasSubstr("my.yaml:2: data.path names /project/pictures, which does not exist"));
}

TEST(Schema, EveryFieldHasHelpAndEveryRecipeReads) {
  for (const FamilySpec& family : family_catalog().families) {
    const Schema schema = make_schema(family_catalog(), family);
    for (const Field& field : schema.fields) EXPECT_TRUE(field.help.ends_with('.')) << field.key;
  }
  for (const auto& entry : fs::recursive_directory_iterator(source_path("configs"))) {
    if (entry.path().extension() != ".yaml") continue;
    EXPECT_EQ(refusal_of([&] { load_config(entry.path(), {}, family_catalog()); }), "(no error)");
  }
}

TEST(Schema, TheReferencePageIsCurrent) {
  EXPECT_EQ(read_file(source_path("docs/config-reference.md")), config_reference(family_catalog()))
      << "Run: build/bin/calotype reference > docs/config-reference.md";
}

}  // namespace
}  // namespace calotype::test
