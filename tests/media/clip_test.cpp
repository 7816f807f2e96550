// Clips are made by the ffmpeg program from frames whose colour gives their number.
#include "core/media/clip.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/base/text.h"
#include "tests/media/pictures.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kFrames = 24;

class Clips : public testing::Test {
 protected:
  static Image frame(int number) {
    Image image = gradient(64, 48);
    for (size_t at = 2; at < image.pixels.size(); at += 3) image.pixels[at] = 10 + 10 * number;
    return image;
  }

  static std::vector<int> numbers(const fs::path& path, const std::vector<int64_t>& ticks) {
    std::vector<int> found;
    for (const Picture& picture : decode_frames(SliceReader({path}), ticks)) {
      double blue = 0;
      for (size_t at = 2; at < picture.colour.pixels.size(); at += 3) blue += picture.colour.pixels[at];
      found.push_back(static_cast<int>(std::lround(blue / (64 * 48) / 10)) - 1);
    }
    return found;
  }

  /// kFrames frames at 12 a second.
  fs::path encode(const std::string& name, const std::string& options) {
    std::string raw;
    for (int number = 0; number < kFrames; ++number) {
      const Image image = frame(number);
      raw.append(image.pixels.begin(), image.pixels.end());
    }
    return ffmpeg("-f rawvideo -pix_fmt rgb24 -s 64x48 -r 12", workspace.write("raw", raw), options, name);
  }

  fs::path ffmpeg(const std::string& before, const fs::path& input, const std::string& after,
                  const std::string& name) {
    auto command = split("ffmpeg -v error -y " + before, ' ');
    command.insert(command.end(), {"-i", input});
    std::ranges::copy(split(after, ' '), std::back_inserter(command));
    command.push_back(workspace / name);
    run_tool(command);
    return workspace / name;
  }

  static ClipFacts scan(const fs::path& path) { return scan_clip(SliceReader({path})); }

  Workspace workspace;
};

TEST_F(Clips, ScanningAndDecodingAgreeInEveryContainer) {
  const std::vector<std::pair<std::string, std::string>> kinds = {
      {"a.mp4", "-c:v libx264 -pix_fmt yuv420p -crf 8 -g 6 -bf 2"},
      {"a.mkv", "-c:v libx264 -pix_fmt yuv420p -crf 8 -x264-params open-gop=1:keyint=6"},
      {"a.webm", "-c:v libvpx-vp9 -lossless 1 -pix_fmt yuv420p"},
      {"a.avi", "-c:v mpeg4 -q:v 1 -bf 2"},
      {"a.flv", "-c:v libx264 -pix_fmt yuv420p -crf 8"},
      {"a.m2ts", "-c:v libx264 -pix_fmt yuv420p -crf 8"},
      {"a.gif", "-vf split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"}};
  for (const auto& [name, options] : kinds) {
    const fs::path path = encode(name, options);
    const ClipFacts facts = scan(path);
    const std::vector<int64_t>& ticks = facts.timeline.ticks;
    ASSERT_EQ(ticks.size(), kFrames) << name;
    EXPECT_EQ(facts.size, (Size{64, 48})) << name;
    EXPECT_NEAR(facts.timeline.seconds(), 2, 0.09) << name;
    EXPECT_THAT(numbers(path, {ticks[0], ticks[7], ticks[7], ticks[23]}), ElementsAre(0, 7, 7, 23)) << name;
    for (const int late : {11, 12, 17, 23})
      EXPECT_THAT(numbers(path, {ticks[late]}), ElementsAre(late)) << name;
  }
}

TEST_F(Clips, VariableFrameRateGoesByTimestamps) {
  // The first twelve frames take one second, and the others a quarter of a second each.
  const fs::path path =
      encode("vfr.mkv", R"(-vf setpts=if(lt(N\,12)\,N\,12+3*(N-12))/12/TB -vsync vfr -c:v ffv1)");
  EXPECT_THAT(numbers(path, resample_frames(scan(path).timeline, 2)),
              ElementsAre(0, 6, 12, 14, 16, 18, 20, 22));
}

TEST_F(Clips, RotationTagsAreApplied) {
  const fs::path plain = encode("plain.mp4", "-c:v libx264 -pix_fmt yuv420p -crf 8");
  // A track header ends with its matrix and size. Phones write these values.
  const auto word = [](int value) {
    return std::string(value < 0 ? "\xff\xff\0\0" : value ? "\0\1\0\0" : "\0\0\0\0", 4);
  };
  for (const auto [a, b, c, d] : {std::array{0, 1, -1, 0}, {-1, 0, 0, -1}, {0, -1, 1, 0}}) {
    std::string bytes = read_file(plain);
    bytes.replace(bytes.rfind("tkhd") + 44, 20, word(a) + word(b) + word(0) + word(c) + word(d));
    const fs::path tagged = workspace.write("tagged.mp4", bytes);
    const Image twin = read_image(ffmpeg("-nostdin", tagged, "-frames:v 1", "twin.png"));
    const ClipFacts facts = scan(tagged);
    EXPECT_EQ(facts.size, a == 0 ? (Size{48, 64}) : (Size{64, 48}));
    const Image first =
        decode_frames(SliceReader({tagged}), std::span(facts.timeline.ticks).first(1))[0].colour;
    EXPECT_LT(mean_difference(first, twin), 3);
  }
}

TEST_F(Clips, ColourMatrixRangeAndPixelShapeAreHonoured) {
  for (const char* options : {"-vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv444p",
                              "-vf scale=out_range=full -color_range pc -pix_fmt yuv444p",
                              "-pix_fmt yuv444p10le", "-vf scale=32:48,setsar=2 -pix_fmt yuv444p"}) {
    const SliceReader file({encode("colour.mkv", cat(options, " -frames:v 1 -c:v ffv1"))});
    EXPECT_LT(mean_difference(decode_frames(file, scan_clip(file).timeline.ticks)[0].colour, frame(0)), 1)
        << options;
  }
}

TEST_F(Clips, UntaggedGreyHasTheFullRange) {
  const fs::path raw = workspace.write("raw", std::string(size_t{32} * 32, 16));
  for (const char* format : {"gray", "gray16le"}) {
    const SliceReader file(
        {ffmpeg("-f rawvideo -pix_fmt gray -s 32x32", raw, cat("-c:v ffv1 -pix_fmt ", format), "grey.avi")});
    EXPECT_EQ(decode_frames(file, scan_clip(file).timeline.ticks)[0].colour.pixels[0], 16) << format;
  }
}

TEST_F(Clips, FilesCutShortAreRefused) {
  for (const auto& [name, options] : {std::pair{"a.mp4", "-c:v mjpeg -movflags +faststart"},
                                      {"b.mp4", "-c:v mjpeg"},
                                      {"a.mkv", "-c:v mjpeg"},
                                      {"a.avi", "-c:v huffyuv"}}) {
    const std::string whole = read_file(encode(name, options));
    const fs::path half = workspace.write("half", whole.substr(0, whole.size() / 2));
    EXPECT_THAT(reason_of([&] { scan(half); }), HasSubstr("cut short")) << name;
  }
}

TEST_F(Clips, APlaylistIsNotFollowed) {
  encode("a.mp4", "-c:v mjpeg");
  const fs::path list = workspace.write("list.mp4", "ffconcat version 1.0\nfile a.mp4\n");
  EXPECT_THAT(reason_of([&] { scan(list); }), HasSubstr("not a picture or video"));
  const fs::path sound = ffmpeg("-f lavfi", "sine=d=0.2", "-c:a aac", "sound.mp4");
  EXPECT_EQ(reason_of([&] { scan(sound); }), "it has no video track");
}

/// Ticks are frame numbers.
Timeline steady(int frames, double rate) {
  Timeline timeline = {.end = frames, .tick_seconds = 1 / rate};
  for (int tick = 0; tick < frames; ++tick) timeline.ticks.push_back(tick);
  return timeline;
}

TEST(Timelines, ResamplingDropsAndRepeatsFrames) {
  EXPECT_THAT(resample_frames(steady(6, 24), 16), ElementsAre(0, 1, 3, 4));
  EXPECT_THAT(resample_frames(steady(3, 8), 16), ElementsAre(0, 0, 1, 1, 2, 2));
  const Timeline in_milliseconds = {{0, 33, 67, 100, 133, 167}, 200, 1e-3};
  EXPECT_EQ(resample_frames(in_milliseconds, 30), in_milliseconds.ticks);
}

TEST(Timelines, StillsAreSpreadEvenly) {
  EXPECT_THAT(spread_frames(steady(9, 10), 1), ElementsAre(4));
  EXPECT_THAT(spread_frames(steady(9, 10), 3), ElementsAre(1, 4, 7));
  EXPECT_THAT(spread_frames(steady(2, 10), 5), ElementsAre(0, 1));
}

TEST(Timelines, WindowsFollowTheirRule) {
  const auto starts = [](WindowOptions options) {
    options.frames = 5;
    std::vector<int64_t> first_frames;
    for (const auto& window : frame_windows(steady(12, 16), options)) {
      EXPECT_EQ(window.back() - window.front(), 4);
      first_frames.push_back(window.front());
    }
    return first_frames;
  };
  EXPECT_THAT(starts({.rule = WindowRule::Head}), ElementsAre(0));
  EXPECT_THAT(starts({.rule = WindowRule::Chunk}), ElementsAre(0, 5));
  EXPECT_THAT(starts({.rule = WindowRule::Slide, .stride = 3}), ElementsAre(0, 3, 6));
  EXPECT_THAT(starts({.rule = WindowRule::Uniform, .count = 3}), ElementsAre(0, 3, 7));
  EXPECT_THAT(frame_windows(steady(12, 16), {.frames = 81, .rule = WindowRule::Full, .frame_multiple = 4}),
              ElementsAre(testing::SizeIs(9)));
}

TEST(Timelines, AShortClipIsExplained) {
  EXPECT_EQ(reason_of([] { frame_windows(steady(30, 30), {.rate = 16, .frames = 32}); }),
            "it lasts 1.00 s, which is 16 frames at 16 a second, but a window takes 32 (2.00 s)");
}

}  // namespace
}  // namespace calotype::test
