#include <cmath>
#include <cstring>

#include "core/compare/grid.h"
#include "core/run/preview_index.h"
#include "tests/support/model_run.h"

namespace calotype::test {
namespace {

/// |after - before| / |before| over the tensors of one layer.
double change_of_layer(const StoredTensors& before, const StoredTensors& after, const std::string& layer) {
  double apart = 0;
  double size = 0;
  for (const std::string& name : {layer + ".weight", layer + ".bias"}) {
    for (size_t at = 0; before.contains(name) && at < before.at(name).bytes.size(); at += sizeof(float)) {
      float first = 0;
      float second = 0;
      std::memcpy(&first, &before.at(name).bytes[at], sizeof(float));
      std::memcpy(&second, &after.at(name).bytes[at], sizeof(float));
      apart += std::pow(second - first, 2);
      size += std::pow(first, 2);
    }
  }
  return size == 0 ? 1 : std::sqrt(apart / size);
}

class Compare : public ModelRun {
 protected:
  static Outcome compare(const Words& words) {
    return run_calotype(Words{"compare", "--device", "cpu", "--precision", "fp32", "--threads", "1"} + words);
  }
  CompareGrid grid_of(const Words& words) {
    const Outcome outcome = compare(words + Words{"--json"});
    EXPECT_TRUE(succeeds(outcome));
    loaded.clear();
    for (const std::string& line : split(outcome.err, '\n')) {
      const Json event = Json::parse(line, nullptr, false);
      if (event.is_object() && event["event"] == "loading") loaded.push_back(event["column"]);
    }
    return outcome.json();
  }
  static fs::path picture(const CompareGrid& grid, size_t row, size_t column) {
    return fs::path(grid.cells.at(row).at(column).folder) / "000.png";
  }
  static Words titles(const CompareGrid& grid) {
    Words found;
    for (const GridColumn& column : grid.columns) found.push_back(column.title());
    return found;
  }
  void use_captioned_pictures(const std::string& sections) const {
    for (int index = 0; index < 2; ++index) {
      workspace.write(cat("pictures/", index, ".png"), png_of(gradient(32, 32, index)));
      workspace.write(cat("pictures/", index, ".txt"), "a fox");
    }
    write_file(config, sections +
                           "\ndata: {path: pictures, resolution: 32, batch_size: 2, workers: 1}\n"
                           "optimizer: {learning_rate: 2.0e-2, warmup_steps: 0}\n"
                           "train: {name: fox, steps: 2, threads: 1, device: cpu, precision: fp32}\n");
  }

  std::vector<int> loaded;  ///< the columns for which the last command loaded a model
  const Words lively = {"optimizer.learning_rate=2e-2", "preview.every=12", "preview.seed=5", "train.seed=3"};
};

TEST_F(Compare, CellsAreWhatSampleDrawsAndAreDrawnOnce) {
  ASSERT_TRUE(succeeds(train(lively)));
  const std::string early = checkpoint_at(run, 4).path();
  const CompareGrid first = grid_of({early, run.path(), "--steps", "3"});
  EXPECT_THAT(titles(first), ElementsAre("small, step 4 · 3 steps", "small, step 12 · 3 steps"));
  const PreviewIndex preview = PreviewIndex::read(preview_folder(run, 12)).value();
  ASSERT_EQ(first.rows.size(), 2);
  EXPECT_EQ(first.rows[1].title, preview.samples[1].caption);
  EXPECT_EQ(first.count(GridCell::State::Drawn), 4);
  EXPECT_THAT(loaded, ElementsAre(0, 1));
  const Words second_row = {"--label", *first.rows[1].label, "--seed", "5", "--steps", "3"};
  EXPECT_EQ(levels_between(picture(first, 1, 1), draw(run.path(), second_row)), 0);
  EXPECT_GT(levels_between(picture(first, 1, 0), picture(first, 1, 1)), 0);

  const Words wider = {early, run.path(), "--steps", "3", "--weights", "ema", "--weights", "live"};
  EXPECT_EQ(grid_of(wider + Words{"--cached"}).count(GridCell::State::Missing), 4);
  EXPECT_THAT(loaded, ElementsAre());
  fs::remove(picture(first, 0, 0));
  const CompareGrid both = grid_of(wider);
  EXPECT_THAT(loaded, ElementsAre(0, 1, 3));
  EXPECT_EQ(both.count(GridCell::State::Cached), 3);
  EXPECT_EQ(both.columns[3].variant, "live · 3 steps");
  EXPECT_EQ(levels_between(picture(both, 1, 3), draw(run.path(), second_row + Words{"--weights", "live"})),
            0);

  const WeightChange& change = both.weight_change;
  ASSERT_EQ(change.columns.size(), 3);
  int checked = 0;
  const StoredTensors before = tensors_at(4, "predictor_ema");
  const StoredTensors after = tensors_at(12, "predictor");
  for (size_t layer = 0; layer < change.layers.size(); ++layer) {
    if (!before.contains(change.layers[layer] + ".weight")) continue;
    const double expected = change_of_layer(before, after, change.layers[layer]);
    EXPECT_NEAR(change.columns[2].layers[layer], expected, 1e-5 * expected) << change.layers[layer];
    ++checked;
  }
  EXPECT_GT(checked, 10);

  // One load serves the sampler's axes, and a later column owes nothing to an earlier one.
  const CompareGrid axes = grid_of({run.path(), "--label", "1", "--seed", "1", "--seed", "2", "--guidance",
                                    "3", "--guidance", "1", "--steps", "2", "--steps", "4"});
  EXPECT_THAT(loaded, ElementsAre(0));
  EXPECT_TRUE(axes.weight_change.columns.empty());
  EXPECT_EQ(levels_between(picture(axes, 1, 3), draw(run.path(), {"--label", "1", "--seed", "2", "--guidance",
                                                                  "1", "--steps", "4"})),
            0);
  const auto noise = [&](size_t row, size_t column) {
    const Image strip = read_image(fs::path(axes.cells[row][column].folder) / "000.state.png");
    return std::vector(strip.pixels.begin(), strip.pixels.begin() + 28);
  };
  EXPECT_EQ(noise(1, 0), noise(1, 3));
  EXPECT_NE(noise(0, 0), noise(1, 0));
}

TEST_F(Compare, TheBaseIsWhatTheRunStartedFrom) {
  ASSERT_TRUE(succeeds(train(lively + Words{"checkpoint.at_start=true"})));
  const fs::path start = workspace / "start";
  fs::rename(checkpoint_at(run, 0).path(), start);
  const Words quick = {"--base", "--label", "0", "--steps", "2"};
  const CompareGrid from_seed = grid_of(Words{start, run.path()} + quick);
  const CompareGrid of_run = grid_of(Words{run.path(), start} + quick);
  EXPECT_TRUE(of_run.columns[0].is_base);
  EXPECT_EQ(from_seed.cells[0][0].folder, of_run.cells[0][0].folder);
  EXPECT_GT(of_run.weight_change.columns[0].total, 0);
  EXPECT_EQ(of_run.weight_change.columns[1].problem, "");
  EXPECT_EQ(of_run.weight_change.columns[1].total, 0);

  // The run that this one starts from saves again afterwards.
  const RunFolder parent = run;
  const fs::path newest = checkpoint_at(parent, 12).path();
  fs::rename(newest, workspace / "later");
  use_run("tuned");
  write_file(config, cat("model: {path: ", Json(parent.path().string()), "}\n",
                         read_file(config).substr(read_file(config).find("data:"))));
  ASSERT_TRUE(succeeds(train({"train.steps=2"})));
  fs::rename(workspace / "later", newest);
  EXPECT_EQ(events("start").at(0)["started_from"], checkpoint_at(parent, 8).path().string());
  fs::rename(run.log_file(), workspace / "log");
  EXPECT_EQ(grid_of(Words{run.path()} + quick).columns[0].model, checkpoint_at(parent, 8).path());
  // An older run has it only in its log.
  fs::rename(workspace / "log", run.log_file());
  std::string older = read_file(run.events_file());
  write_file(run.events_file(), older.replace(older.find("started_from"), 1, "_"));
  EXPECT_EQ(grid_of(Words{run.path()} + quick).columns[0].model, checkpoint_at(parent, 8).path());
  fs::remove_all(parent.path());
  EXPECT_TRUE(is_refused(compare(Words{run.path(), "--json"} + quick), {"--base", "first MODEL"}));
}

TEST_F(Compare, ALoraAtEachStrengthBesideItsBase) {
  const std::string base = source_path("tests/reference/flux2/model");
  use_captioned_pictures(cat("model: {path: ", Json(base),
                             "}\nlora: {rank: 2, alpha: 6}\npreview: {every: 0, prompts: [a hen]}"));
  ASSERT_TRUE(succeeds(train()));
  const fs::path merged = exported("folder", "merged");
  const Words small = {"--steps", "2", "--width", "32", "--height", "32"};
  const CompareGrid grid =
      grid_of(Words{run.path(), merged, "--base", "--lora-strength", "1", "--lora-strength", "0.5"} + small);
  EXPECT_THAT(titles(grid), ElementsAre("Base · 2 steps", "fox, step 2 · strength 1 · 2 steps",
                                        "fox, step 2 · strength 0.5 · 2 steps", "merged · 2 steps"));
  EXPECT_THAT(loaded, ElementsAre(0, 1, 3));
  const Words hen = Words{"--prompt", "a hen"} + small;
  EXPECT_EQ(levels_between(picture(grid, 0, 0), draw(base, hen)), 0);
  EXPECT_EQ(levels_between(picture(grid, 0, 2), draw(run.path(), hen + Words{"--lora-strength", "0.5"})), 0);
  EXPECT_GT(levels_between(picture(grid, 0, 1), picture(grid, 0, 2)), 0);

  const std::vector<ColumnChange>& changes = grid.weight_change.columns;
  ASSERT_FALSE(grid.weight_change.layers.empty());
  for (size_t layer = 0; layer < grid.weight_change.layers.size(); ++layer) {
    const double whole = changes[0].layers[layer];
    EXPECT_GT(whole, 0);
    EXPECT_NEAR(changes[1].layers[layer], whole / 2, 1e-4 * whole);
    // The merged copy is bf16, like its base: each weight is off by at most 2^-8 of itself.
    EXPECT_NEAR(changes[2].layers[layer], whole, (1 + whole) / 256);
  }
}

TEST_F(Compare, ARowSaysWhenItsReferenceIsElsewhere) {
  const fs::path reference = workspace / "hen.png";
  fs::copy_file(source_path("docs/images/nit-stamps.png"), reference);
  use_captioned_pictures(
      cat("model: {path: ", Json(source_path("tests/reference/flux2/model").string()),
          "}\nlora: {rank: 2}\npreview: {every: 0, prompts: [a hen], references: [hen.png]}"));
  ASSERT_TRUE(succeeds(train({"train.steps=1"})));
  EXPECT_THAT(grid_of({run.path(), "--cached"}).rows.at(0).images, testing::ElementsAre(reference));
  fs::remove(reference);
  const GridRow row = grid_of({run.path(), "--cached"}).rows.at(0);
  EXPECT_EQ(row.title, "a hen (without hen.png, which is not on this machine)");
  EXPECT_EQ(row.prompt, "a hen");
}

TEST_F(Compare, ThePageHoldsClipsRefusalsAndTextAsText) {
  ASSERT_TRUE(succeeds(train({"train.steps=1"})));
  const fs::path page = workspace / "pages/it's here.html";
  const std::string prompt = "-</script><b>fox";
  const CompareGrid grid =
      grid_of({run.path(), source_path("tests/reference/wan/model"), "--prompt=" + prompt, "--steps", "2",
               "--width", "32", "--height", "32", "--frames", "5", "--out", page});
  EXPECT_THAT(loaded, ElementsAre(1));
  EXPECT_THAT(grid.cells[0][0].problem, HasSubstr("reads no prompt"));
  EXPECT_EQ(PreviewIndex::read(grid.cells[0][1].folder).value().clip_frames, 5);
  EXPECT_THAT(grid.weight_change.columns[0].problem, HasSubstr("no layer in common"));

  const std::string text = read_file(page);
  for (const std::string& absent : {prompt, workspace.path().string(), std::string("://")})
    EXPECT_EQ(text.find(absent), std::string::npos) << absent;
  const auto last_json = [&](const std::string& mark) {
    const size_t start = text.rfind(mark) + mark.size();
    return parse_json(text.substr(start, text.find("</script>", start) - start), mark);
  };
  EXPECT_EQ(last_json(R"(id="comparison">)")["rows"][0]["title"], prompt);
  for (const auto& [key, file] :
       TextMap{{"picture", "000.png"}, {"clip", "000.clip.png"}, {"mp4", "000.mp4"}}) {
    const std::string address = last_json(R"(class="cell">)")[key];
    const fs::path encoded = workspace.write("encoded", address.substr(address.find(',') + 1));
    EXPECT_EQ(Process({"/usr/bin/base64", "--decode", encoded}).wait().out,
              read_file(fs::path(grid.cells[0][1].folder) / file));
  }
}

TEST_F(Compare, TokenizersReconstructTheirPreviews) {
  use_captioned_pictures(
      "model: {family: grn, width: 4, decoder_width: 4, latent_channels: 3}\n"
      "method: {name: tokenizer}\npreview: {every: 2, count: 2}");
  ASSERT_TRUE(succeeds(train()));
  const CompareGrid grid = grid_of({run.path(), "--base"});
  ASSERT_EQ(grid.rows.size(), 2);
  EXPECT_EQ(levels_between(picture(grid, 1, 1), draw(run.path(), {"--image", grid.rows[1].images.at(0)})), 0);
  EXPECT_GT(grid.weight_change.columns[0].total, 0);
}

TEST_F(Compare, RefusesBadInputBeforeItDraws) {
  ASSERT_TRUE(succeeds(train({"train.steps=1"})));
  const fs::path page = workspace / "page.html";
  for (const auto& [flags, phrase] :
       std::vector<std::pair<Words, std::string>>{{{"--label", "Sneeker"}, "No model can draw 'Sneeker'"},
                                                  {{"--prompt", "a fox"}, "reads no prompt"},
                                                  {{"--steps", "2", "--steps", "0"}, "--steps"},
                                                  {{"--lora-strength", "1"}, "needs a LoRA"},
                                                  {{"--title", "a", "--title", "b"}, "--title for each"},
                                                  {{workspace / "nothing"}, "does not exist"}}) {
    EXPECT_TRUE(is_refused(compare(Words{run.path(), "--out", page} + flags), {phrase}));
  }
  EXPECT_TRUE(is_refused(compare({run.path(), "--out", config}), {"--out", ".html"}));
  EXPECT_TRUE(is_refused(compare({run.path()}), {"--out"}));
  EXPECT_FALSE(fs::exists(page));
  EXPECT_TRUE(fs::is_empty(workspace / ".cache/calotype/compare"));
}

}  // namespace
}  // namespace calotype::test
