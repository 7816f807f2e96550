#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/data/batch_plan.h"
#include "core/data/dump.h"
#include "core/data/examples.h"
#include "core/data/layout/reference.h"
#include "core/data/summary.h"
#include "core/encoders/opening.h"
#include "core/encoders/pixel_autoencoder.h"
#include "core/media/clip.h"
#include "core/media/clip_writer.h"
#include "tests/media/pictures.h"
#include "tests/support/process.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Overrides = std::vector<std::string>;

/// A latent frame is the first frame, or the mean of four, pooled and scaled by its one weight.
class PoolingAutoencoder : public Autoencoder {
 public:
  PoolingAutoencoder() { gain_.value = at::full({1}, 2.0); }

  int64_t image_channels() const override { return 3; }
  int64_t latent_channels() const override { return 3; }
  int64_t compression() const override { return 4; }
  int64_t frame_stride() const override { return 4; }
  std::string encoding_settings() const override { return "pooling"; }
  Tensor encode(const Tensor& pixels) const override {
    ++calls;
    const Tensor first = pixels.narrow(2, 0, 1);
    return at::avg_pool3d(at::cat({first, first, first, pixels}, 2), {4, 4, 4}) * gain_.value;
  }
  Tensor decode(const Tensor& latents) const override {
    return (latents / gain_.value)
        .repeat_interleave(4, 2)
        .slice(2, 3)
        .repeat_interleave(4, 3)
        .repeat_interleave(4, 4);
  }

  mutable int calls = 0;

 private:
  Parameter& gain_ = add_parameter("gain", {1});
};

Catalog stills_and_clips() {
  FamilySpec stills = {.name = "stills",
                       .presets = {"tiny"},
                       .methods = {"flow"},
                       .add_fields = [](Schema&) {},
                       .apply_defaults = [](Settings&) {},
                       .validate = [](const Settings&, std::vector<Problem>&) {}};
  FamilySpec clips = stills;
  clips.name = "clips";
  clips.makes_clips = true;
  clips.apply_defaults = [](Settings& settings) { settings.set_default("data.frames", 5); };
  return {{stills, clips}};
}

struct ClipData {
  ClipData(Settings given, Autoencoder& autoencoder)
      : settings(std::move(given)),
        dataset(settings),
        views(dataset, autoencoder.compression(), settings, autoencoder.frame_stride()),
        plan(views, settings),
        maker(views, autoencoder, 0, 0) {}

  Example example(View view, std::optional<int64_t> step = {}) const {
    std::vector<LostFile> lost;
    return maker.make_batch({&view, 1}, step, 0, lost).examples.at(0);
  }
  /// The start and length of each sample.
  std::string windows() const {
    std::vector<std::string> spans;
    spans.reserve(views.count());
    for (View view = 0; view < views.count(); ++view)
      spans.push_back(cat(dataset.sample(view).media.tick, "+", views.frames(view)));
    return join(spans, " ");
  }

  Settings settings;
  Dataset dataset;
  Views views;
  BatchPlan plan;
  ExampleMaker maker;
};

class Windows : public testing::Test {
 protected:
  /// At 8 frames a second, all different.
  fs::path add_clip(const std::string& name, int frames, Size size = {16, 16}) {
    std::vector<Image> clip;
    clip.reserve(frames);
    for (int at = 0; at < frames; ++at) clip.push_back(gradient(size.width, size.height, ++variant));
    return workspace.write("data/" + name, encode_clip(clip, 8, name));
  }
  void add_still(const std::string& name) {
    workspace.write("data/" + name, png_of(gradient(16, 16, ++variant)));
  }

  Settings settings(const Overrides& overrides, const std::string& family = "clips") const {
    const std::string rate = family == "clips" ? ", frame_rate: 8" : "";
    return load_config(workspace.write("config.yaml", cat("model: {family: ", family,
                                                          "}\ndata: {path: data, resolution: 16, "
                                                          "batch_size: 4, layout: square",
                                                          rate, "}\n")),
                       overrides, stills_and_clips());
  }
  ClipData open(const Overrides& overrides = {}) { return {settings(overrides), pooling}; }
  ClipData open_pixels(const Overrides& overrides = {}) { return {settings(overrides), pixels}; }

  Workspace workspace;
  PoolingAutoencoder pooling;
  PixelAutoencoder pixels{3, 4};
  int variant = 0;
};

TEST_F(Windows, EachKindOfFamilyHasItsOwnKeys) {
  const Settings stills = settings({}, "stills");
  const Settings clips = settings({});
  for (const char* key :
       {"data.frames", "data.frame_rate", "data.windows", "data.window_stride", "data.window_count"}) {
    EXPECT_EQ(stills.schema().find(key), nullptr) << key;
    EXPECT_NE(clips.schema().find(key), nullptr) << key;
  }
  EXPECT_NE(stills.schema().find("data.clip_frames"), nullptr);
  EXPECT_EQ(clips.schema().find("data.clip_frames"), nullptr);
  EXPECT_FALSE(stills.section<DataConfig>("data").frames);
  EXPECT_EQ(clips.section<DataConfig>("data").frames, 5);
}

TEST_F(Windows, FollowTheirRuleWhateverAnEarlierScanRecorded) {
  add_clip("a.mp4", 12);
  ASSERT_TRUE(eventually([&] { return !SliceReader({workspace / "data/a.mp4"}).is_fresh(); }));
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(open().windows(), "0+5");
    EXPECT_EQ(open({"data.frames=1"}).windows(), "0+1");
    EXPECT_EQ(open({"data.windows=chunk"}).windows(), "0+5 5+5");
    EXPECT_EQ(open({"data.windows=chunk", "data.frame_rate=4"}).windows(), "0+5");
    EXPECT_EQ(open({"data.windows=slide"}).windows(), "0+5 2+5 4+5 6+5");
    EXPECT_EQ(open({"data.windows=slide", "data.window_stride=3"}).windows(), "0+5 3+5 6+5");
    EXPECT_EQ(open({"data.windows=uniform", "data.window_count=3"}).windows(), "0+5 3+5 7+5");
    EXPECT_EQ(open({"data.windows=full", "data.frames=81"}).windows(), "0+9");
  }
  EXPECT_FALSE(fs::is_empty(user_cache_folder() / "scans"));
}

TEST_F(Windows, ShortClipsAreSkippedAndStillsAreNot) {
  add_clip("one.mp4", 1);
  add_clip("short.mp4", 3);
  add_still("still.png");
  const ClipData data = open();
  EXPECT_EQ(data.windows(), "0+1 0+1");
  EXPECT_EQ(data.views.typical_frames(), 1);
  ASSERT_EQ(data.dataset.findings().skipped.size(), 1);
  EXPECT_THAT(
      data.dataset.findings().skipped[0].reason,
      AllOf(HasSubstr("3 frames at 8 a second, but a window takes 5"), HasSubstr("lower data.frames")));
  EXPECT_THAT(data.example(0).latent.sizes(), ElementsAre(3, 1, 4, 4));
  EXPECT_THAT(data.maker.stand_in().examples[0].latent.sizes(), ElementsAre(3, 1, 1, 1));
}

TEST_F(Windows, LengthsMustSuitTheAutoencoder) {
  add_clip("a.mp4", 7);
  EXPECT_THAT(refusal_of([&] { open({"data.frames=7"}); }),
              AllOf(HasSubstr("data.frames is 7"), HasSubstr("5 or 9")));
  EXPECT_EQ(open_pixels({"data.frames=7"}).views.tokens(0), 7 * 16);
  EXPECT_EQ(open().views.tokens(0), 2 * 16);
  const ClipData full = open({"data.windows=full", "data.frames=9"});
  EXPECT_THAT(refusal_of([&] { Views(full.dataset, 4, full.settings, 8); }), HasSubstr("5 frames of a.mp4"));
}

TEST_F(Windows, OfOneClipFallOnOneSideOfTheSplit) {
  for (int at = 0; at < 4; ++at) add_clip(cat(at, ".mp4"), 15);
  const ClipData data = open({"data.windows=chunk", "data.validation_fraction=0.3"});
  std::map<std::string, std::set<bool>> sides;
  for (int64_t at = 0; at < data.dataset.size(); ++at)
    sides[data.dataset.name(at)].insert(data.dataset.sample(at).held_out);
  for (const auto& [name, found] : sides) EXPECT_EQ(found.size(), 1) << name;
  EXPECT_EQ(data.dataset.held_out_count(), 6);
}

TEST_F(Windows, KeysTellThemApartAndLeaveStillsAlone) {
  add_still("still.png");
  const auto keys = [](const ClipData& data, View view) {
    return std::vector{data.views.id(view), shot_key(data.views, {view}), data.dataset.fingerprint()};
  };
  const ClipData stills(settings({}, "stills"), pixels);
  EXPECT_EQ(keys(open(), 0), keys(stills, 0));
  EXPECT_EQ(stills.views.typical_frames(), 0);
  EXPECT_THAT(stills.example(0).latent.sizes(), ElementsAre(48, 4, 4));
  EXPECT_FALSE(summarise_data(stills.views, stills.plan).contains("clips"));

  add_clip("a.mp4", 12);
  std::set<uint64_t> all;
  for (const auto& some :
       {keys(open(), 0), keys(open({"data.frames=9"}), 0), keys(open({"data.frame_rate=4"}), 0),
        keys(open({"data.windows=chunk"}), 1), keys(open({"data.windows=uniform"}), 1)})
    all.insert(some.begin(), some.end());
  EXPECT_EQ(all.size(), 5 * 3);
}

TEST_F(Windows, ABatchHasOneSizeAndOneLength) {
  for (int at = 0; at < 3; ++at) add_clip(cat("long", at, ".mp4"), 10);
  for (int at = 0; at < 2; ++at) add_clip(cat("short", at, ".mp4"), 6);
  for (int at = 0; at < 5; ++at) add_still(cat("still", at, ".png"));
  add_clip("wide.mp4", 9, {32, 8});
  for (const char* layout : {"square", "native", "buckets", "area"}) {
    const ClipData data = open({"data.windows=full", "data.frames=9", cat("data.layout=", layout)});
    EXPECT_EQ(data.views.typical_frames(), 9);
    DataCursor cursor;
    size_t seen = 0;
    for (int64_t step = data.plan.steps_in_epoch(); step > 0; --step) {
      const std::vector<View> batch = data.plan.advance(cursor).batches.at(0);
      seen += batch.size();
      for (const View view : batch)
        EXPECT_EQ(data.example(view).latent.sizes(), data.example(batch[0]).latent.sizes());
    }
    EXPECT_EQ(seen, 11) << layout;
  }
}

TEST_F(Windows, StreamingGivesThePickedFramesAtAnyRate) {
  const fs::path source = add_clip("source.mp4", 24);
  const std::string uneven =
      "-vf settb=1/1000,setpts=(0.3+N/30+floor(N/5)*0.37)/TB -vsync vfr -enc_time_base 1/1000";
  const std::map<std::string, std::string> codings = {{"keys.mp4", "-g 4 -bf 2"},
                                                      {"uneven.mp4", uneven + " -g 4"},
                                                      {"uneven.mkv", uneven + " -g 4"},
                                                      {"old.avi", "-c:v mpeg4"},
                                                      {"moving.gif", "-loop 0"}};
  for (const auto& [name, options] : codings) {
    std::vector<std::string> command = {"ffmpeg", "-v", "error", "-i", source};
    std::ranges::copy(split(options, ' '), std::back_inserter(command));
    command.push_back(workspace / name);
    run_tool(command);
    const SliceReader file({workspace / name});
    const Timeline timeline = scan_clip(file).timeline;
    for (const double rate : {5.0, 8.0, 29.97}) {
      const WindowOptions uniform = {.rate = rate, .frames = 5, .rule = WindowRule::Uniform, .count = 5};
      const auto ticks = frame_windows(timeline, uniform);
      const auto spans = window_spans(timeline, uniform);
      ASSERT_EQ(spans.size(), 5);
      for (size_t at = 0; at < spans.size(); ++at) {
        std::vector<Image> picked;
        std::vector<Image> streamed;
        for (const Picture& picture : decode_frames(file, ticks[at])) picked.push_back(picture.colour);
        decode_window(file, rate, spans[at], {255, 255, 255}, [&](const Picture& picture, int64_t count) {
          streamed.insert(streamed.end(), count, picture.colour);
        });
        EXPECT_TRUE(streamed == picked) << name << " at " << rate << " from " << spans[at].start;
      }
    }
  }
}

TEST_F(Windows, AllFramesShareOneCropAndMirroring) {
  const SliceReader file({add_clip("a.mp4", 10, {40, 32})});
  const auto pictures =
      decode_frames(file, frame_windows(scan_clip(file).timeline, {8, 5, WindowRule::Chunk})[1]);
  const ClipData data = open_pixels({"data.windows=chunk"});
  const std::vector<Image> frames = render_frames(data.views, {1, 1.0, true}, 3);
  const Tensor levels = to_levels(pixels.decode(data.example(1).latent.unsqueeze(0))[0] + 1e-3);
  ASSERT_EQ(frames.size(), 5);
  ASSERT_EQ(levels.size(1), 5);
  for (int at = 0; at < 5; ++at) {
    EXPECT_TRUE(frames[at] == mirror(apply_framing(pictures[at].colour, data.views.framing(1), 1.0)));
    EXPECT_TRUE(to_image(levels.select(1, at)) ==
                apply_framing(pictures[at].colour, data.views.framing(1), 0.5));
  }
}

TEST_F(Windows, LatentsAndOpeningsAreCachedAndLevelsAreNot) {
  add_clip("a.mp4", 9);
  add_still("b.png");
  workspace.write("data/a-masklabel.png", png_of(Image::filled(16, 16, 1, 51)));
  ClipData raw = open({"data.frames=9"});
  raw.maker.want_levels_only();
  const Example plain = raw.example(0);
  EXPECT_EQ(raw.maker.cache(), nullptr);
  EXPECT_FALSE(plain.latent.defined());
  EXPECT_THAT(plain.levels.sizes(), ElementsAre(3, 9, 16, 16));
  EXPECT_THAT(raw.maker.stand_in().examples[0].levels.sizes(), ElementsAre(3, 1, 4, 4));
  EXPECT_EQ(pooling.calls, 0);

  ClipData data = open({"data.frames=9"});
  data.maker.want_openings(true);
  EXPECT_EQ(data.maker.cache()->needs().missing, 3);
  data.maker.cache()->fill({});
  const Example clip = data.example(0);
  const Example still = data.example(1);
  EXPECT_EQ(pooling.calls, 3);
  EXPECT_TRUE(clip.latent.equal(pooling.latent_of(plain.levels)));
  EXPECT_TRUE(clip.mask.allclose(at::full({4, 4}, 0.2)));
  ASSERT_THAT(clip.opening.sizes(), ElementsAre(3, 3, 4, 4));
  EXPECT_TRUE(clip.opening.select(1, 0).equal(clip.latent.select(1, 0)));
  EXPECT_EQ(clip.opening.slice(1, 1).count_nonzero().item<int64_t>(), 0);
  EXPECT_TRUE(still.opening.equal(still.latent));
  EXPECT_THAT(data.maker.stand_in().examples[0].opening.sizes(), ElementsAre(3, 1, 1, 1));
}

TEST(Openings, ALastFrameTakesTheLastPlace) {
  const Tensor first = at::ones({1, 1, 1});
  EXPECT_TRUE(opening_clip(first, 4, -first).equal(at::tensor({1.F, 0.F, 0.F, -1.F}).view({1, 4, 1, 1})));
}

TEST_F(Windows, AreSummarisedAndDumped) {
  add_clip("a.mp4", 10);
  add_still("b.png");
  const ClipData data = open({"data.windows=chunk"});
  const Json summary = summarise_data(data.views, data.plan);
  EXPECT_EQ(summary["clips"], 2);
  EXPECT_EQ(summary["buckets"][1], Json({{"width", 16}, {"height", 16}, {"samples", 2}, {"frames", 5}}));

  dump_samples(data.views, 3, workspace / "dump", {});
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(workspace / "dump")) names.insert(entry.path().filename());
  EXPECT_THAT(names, ElementsAre("a.mp4.000.mp4", "a.mp4.000.png", "a.mp4.000.txt", "a.mp4.001.mp4",
                                 "a.mp4.001.png", "a.mp4.001.txt", "b.png.png", "b.png.txt"));
  const std::vector<Image> frames = render_frames(data.views, {1}, 3);
  EXPECT_TRUE(read_still(workspace / "dump/a.mp4.001.png", 3) == frames[0]);
  const SliceReader dumped({workspace / "dump/a.mp4.001.mp4"});
  EXPECT_LT(mean_difference(decode_frames(dumped, scan_clip(dumped).timeline.ticks).at(4).colour, frames[4]),
            5);
  EXPECT_THAT(refusal_of([&] { read_still(workspace / "dump/b.png.txt", 3); }), HasSubstr("b.png.txt"));
}

TEST_F(Windows, SharePacksWithStillsAndLeaveOutWhatIsTooLong) {
  for (const int frames : {5, 9, 17}) add_clip(cat("clip", frames, ".mp4"), frames);
  for (const char* name : {"a.png", "b.png", "c.png"}) add_still(name);
  for (const char* rule : {"histogram", "ends"}) {
    // A latent frame has 16 tokens, so the costs are 20, 36, 52 and 84.
    const ClipData data =
        open({"data.windows=full", "data.frames=17", "data.batch_size=1", "data.pack_tokens=80",
              "data.pack_overhead=4", "data.pack_share=0.7", cat("data.pack_rule=", rule)});
    EXPECT_THAT(data_warnings(data.views), ElementsAre(HasSubstr("Leaving out 1 sample ")));
    EXPECT_EQ(data.maker.cache()->needs().entries, 5);
    ASSERT_EQ(data.plan.steps_in_epoch(), 2);
    DataCursor cursor;
    std::set<std::multiset<int64_t>> packs;
    for (int step = 0; step < 2; ++step) {
      std::vector<LostFile> lost;
      std::multiset<int64_t> lengths;
      const Batch batch = data.maker.make_batch(data.plan.advance(cursor).batches.at(0), step, 0, lost);
      for (const Example& example : batch.examples) lengths.insert(example.latent.size(1));
      packs.insert(lengths);
    }
    EXPECT_EQ(packs, (std::set<std::multiset<int64_t>>{{1, 3}, {1, 1, 2}})) << rule;
  }
  EXPECT_THAT(refusal_of([&] { open({"data.pack_tokens=80", "data.pack_share=0.1"}); }),
              HasSubstr("data.pack_share leaves out every sample"));
  EXPECT_THAT(refusal_of([&] { open({"data.pack_tokens=34", "data.pack_overhead=4"}); }),
              HasSubstr("takes 36 tokens"));
}

TEST_F(Windows, ComeFromThePartsOfAClipThatRecordsName) {
  const fs::path clip = add_clip("long.mp4", 24);
  add_still("a.png");
  ASSERT_TRUE(eventually([&] { return !SliceReader({clip}).is_fresh(); }));
  const auto part = [&](int first, int end, Json record) {
    record.update({{"video_path", clip}, {"begin_frame_id", first}, {"end_frame_id", end}, {"fps", 8}});
    return record.dump() + "\n";
  };
  workspace.write(
      "meta/0/clips.jsonl",
      part(0, 6,
           {{"tarsier2_caption", "Up"}, {"MiniCPM_V_2_6_caption", "Rising"}, {"quality_prompt", "Sharp."}}) +
          part(10, 21, {{"caption", {{{"content", "Down\nfast"}}, {{"content", "Falling"}}}}}) +
          part(22, 24, {}) + part(30, 40, {}) + part(5, 5, {}) + "{cut off\n");
  workspace.write(
      "meta/1/stills.jsonl",
      R"({"image_path": "../../data/a.png", "long_caption": "A ramp", "text": "Ramp", "width": NaN})");
  const Overrides records = {"data.path=" + (workspace / "meta").string(), "data.windows=full",
                             "data.frames=17", "data.min_frames=5"};
  for (int scan = 0; scan < 2; ++scan) {
    const ClipData data = open_pixels(records);
    EXPECT_EQ(data.windows(), "0+5 10+9 0+1");
    EXPECT_THAT(data.maker.captions(),
                ElementsAre("A ramp", "Down fast", "Falling", "Rising Sharp.", "Up Sharp."));
    std::vector<std::string> reasons;
    for (const SkippedFile& file : data.dataset.findings().skipped) reasons.push_back(file.reason);
    EXPECT_THAT(reasons, testing::UnorderedElementsAre(
                             HasSubstr("data.min_frames is 5"), HasSubstr("is to start at 3.75 s"),
                             HasSubstr("line 5: it needs begin_frame_id"), HasSubstr("line 6: ")));
    const ClipData whole = open_pixels({"data.frames=24"});
    EXPECT_TRUE(at::equal(data.example(1).latent, whole.example(1).latent.narrow(1, 10, 9)));
  }

  const ClipData mixed = open_pixels(
      {"data.path=", "data.short_caption_share=1",
       cat("data.sources=[{path: ", (workspace / "meta").string(), ", caption_suffix: Film., repeats: 2}]")});
  EXPECT_EQ(mixed.example(0).caption, "Up Film.");
  EXPECT_EQ(mixed.example(2, 1).caption, "Ramp Film.");
  EXPECT_EQ(mixed.dataset.sample(2).repeats, 2);
}

TEST_F(Windows, ShortenAShareOfTheCaptions) {
  add_still("a.png");
  add_still("b.png");
  workspace.write(
      "data/metadata.csv",
      "file_name,text,short_caption\na.png,One. It is 2.5 m. Three. Four.,\nb.png,A long one.,Brief\n");
  EXPECT_THAT(open().maker.captions(), testing::SizeIs(2));
  const ClipData data = open_pixels({"data.short_caption_share=0.3"});
  std::map<std::string, int> drawn;
  for (int step = 0; step < 200; ++step) {
    for (const View view : {0, 1}) ++drawn[data.example(view, step).caption];
  }
  std::vector<std::string> seen;
  seen.reserve(drawn.size());
  for (const auto& [caption, times] : drawn) seen.push_back(caption);
  EXPECT_THAT(seen, ElementsAre("A long one.", "Brief", "One. It is 2.5 m.", "One. It is 2.5 m. Three.",
                                "One. It is 2.5 m. Three. Four."));
  EXPECT_EQ(seen, data.maker.captions());
  EXPECT_NEAR(drawn["Brief"], 60, 20);
  EXPECT_EQ(data.example(1).caption, "A long one.");
}

TEST_F(Windows, DrawAResolutionThatTheFileIsLargeEnoughFor) {
  for (const int side : {4, 16, 30})
    workspace.write(cat("data/", zero_padded(side, 2), ".png"), png_of(gradient(side, side, side)));
  const ClipData data = open({"data.layout=ratios", "data.resolution=8", "data.other_resolutions=16,32",
                              "data.resolution_weights=1,3,4"});
  EXPECT_EQ(data.maker.cache()->needs().entries, 1 + 2 + 3);
  std::map<std::pair<int64_t, int>, int> uses;
  DataCursor cursor;
  for (int64_t steps = data.plan.steps_until(cursor, 400); steps > 0; --steps) {
    const PlannedStep step = data.plan.advance(cursor);
    cursor = data.plan.restore(data.plan.store(cursor));
    for (const View view : step.batches.at(0)) {
      EXPECT_EQ(data.views.shape(view), data.views.shape(step.batches[0][0]));
      ++uses[{data.views.sample_of(view), data.views.shape(view).size.width}];
    }
  }
  const std::map<std::pair<int64_t, int>, int> expected = {{{0, 8}, 400}, {{1, 8}, 100},  {{1, 16}, 300},
                                                           {{2, 8}, 50},  {{2, 16}, 150}, {{2, 32}, 200}};
  EXPECT_EQ(uses.size(), expected.size());
  for (const auto& [use, times] : expected) EXPECT_NEAR(uses[use], times, times == 400 ? 0 : 35);
  EXPECT_THAT(refusal_of([&] { settings({"data.resolution_weights=1,2"}); }),
              HasSubstr("data.resolution_weights must have 1"));
}

TEST(GrnData, HasTheAuthorsSizesAndPacks) {
  const Json cases = read_json_file(source_path("tests/reference/grn/cases.json"));
  const std::map<std::string, int> resolutions = {{"0.06M", 256}, {"0.25M", 512}, {"0.41M", 640},
                                                  {"0.92M", 960}, {"1M", 1024},   {"2M", 1440}};
  for (const auto& [ratio, sizes] : cases.at("buckets").items()) {
    for (const auto& [name, resolution] : resolutions) {
      const Size size =
          ratio_framing({1000, static_cast<int>(1020 * std::stod(ratio))}, 16, resolution).target;
      EXPECT_EQ(Json({size.height, size.width}), sizes.at(name)) << ratio << " " << name;
    }
  }
  const Json& packing = cases.at("packing");
  const Groups packs =
      pack_from_both_ends(packing.at("costs").get<std::vector<int64_t>>(), packing.at("budget"), 100);
  Json members;
  for (size_t at = 0; at < packs.size(); ++at)
    members.push_back(std::vector(packs[at].begin(), packs[at].end()));
  EXPECT_EQ(members, packing.at("packs"));
}

}  // namespace
}  // namespace calotype::test
