#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "core/base/text.h"
#include "core/media/clip.h"
#include "core/media/clip_writer.h"
#include "core/media/mp4_writer.h"
#include "tests/garments/motion.h"
#include "tests/media/pictures.h"
#include "tests/support/process.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

class WrittenClips : public testing::Test {
 protected:
  static std::vector<Image> gradients(int count, Size size = {64, 48}) {
    std::vector<Image> frames;
    frames.reserve(count);
    for (int at = 0; at < count; ++at) frames.push_back(gradient(size.width, size.height, at % 200));
    return frames;
  }

  static std::vector<Image> played(const fs::path& path, double rate) {
    const SliceReader file({path});
    std::vector<Image> frames;
    for (const Picture& picture : decode_frames(file, resample_frames(scan_clip(file).timeline, rate)))
      frames.push_back(picture.colour);
    return frames;
  }

  static void expect_plays_as(const fs::path& path, double rate, const std::vector<Image>& frames) {
    const std::vector<Image> read = played(path, rate);
    ASSERT_EQ(read.size(), frames.size()) << path;
    for (size_t at = 0; at < read.size(); ++at)
      EXPECT_LT(mean_difference(read[at], with_channels(frames[at], 3)), 4) << path << " " << at;
  }

  static Json probe(const fs::path& path) {
    return Process({"ffprobe", "-v", "error", "-show_streams", "-of", "json", path})
        .wait()
        .json()["streams"][0];
  }

  Workspace workspace;
};

TEST_F(WrittenClips, AnMp4IsTaggedH264WithItsIndexFirst) {
  testing::internal::CaptureStderr();
  const std::string bytes = encode_clip(gradients(9), 16, "a.MP4");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_LT(bytes.find("moov"), bytes.find("mdat"));
  const Json stream = probe(workspace.write("a.mp4", bytes));
  const Json expected = {{"codec_name", "h264"},       {"pix_fmt", "yuv420p"},
                         {"color_space", "bt709"},     {"color_range", "tv"},
                         {"color_primaries", "bt709"}, {"color_transfer", "iec61966-2-1"},
                         {"avg_frame_rate", "16/1"},   {"nb_frames", "9"}};
  for (const auto& [key, value] : expected.items())
    EXPECT_EQ(stream.value(key, ""), value.get<std::string>()) << key;
}

TEST_F(WrittenClips, PlayBackFrameForFrame) {
  std::vector<Image> grey = gradients(3);
  for (Image& frame : grey) frame = with_channels(frame, 1);
  for (const char* name : {"a.mp4", "a.gif"}) {
    for (const auto& [frames, rate] :
         {std::pair{gradients(9), 16.0}, {gradients(1), 8}, {gradients(7), 29.97}, {grey, 0.5}})
      expect_plays_as(workspace.write(name, encode_clip(frames, rate, name)), rate, frames);
  }
  EXPECT_NE(encode_clip(grey, 8, "a.gif").find(std::string("NETSCAPE2.0\3\1\0\0", 15)),
            std::string::npos);  // for ever
  EXPECT_EQ(
      probe(workspace.write("long.mp4", encode_clip(gradients(2000, {16, 16}), 24, "a.mp4")))["nb_frames"],
      "2000");
}

TEST_F(WrittenClips, Mpeg4StandsInForH264) {
  const fs::path path = workspace.write("a.mp4", encode_mp4(gradients(9), 16, {"absent", "mpeg4"}));
  EXPECT_EQ(probe(path)["codec_name"], "mpeg4");
  expect_plays_as(path, 16, gradients(9));
}

TEST_F(WrittenClips, OddSidesRepeatTheirEdge) {
  const fs::path path = workspace.write("a.mp4", encode_clip({Image::filled(7, 5, 1, 200)}, 8, "a.mp4"));
  EXPECT_LE(largest_difference(played(path, 8).at(0), Image::filled(8, 6, 3, 200)), 2);
}

TEST_F(WrittenClips, OtherNamesAreRefused) {
  EXPECT_FALSE(is_writable_clip_name("a.png"));
  EXPECT_THAT(refusal_of([] { encode_clip(gradients(1), 8, "a.avi"); }), testing::HasSubstr(".mp4 or .gif"));
}

TEST_F(WrittenClips, GarmentsMoveAsTheirCaptionsSay) {
  make_moving_garments(workspace / "made", 40, 32, 5);
  std::set<std::string> directions;
  for (int clip = 0; clip < 40; ++clip) {
    const std::string base = workspace / ("made/" + zero_padded(clip, 5));
    const std::vector<Image> frames = played(base + ".mp4", 8);
    ASSERT_EQ(frames.size(), 5);
    for (int at = 0; at < 5; ++at)
      workspace.write(cat("frames/", zero_padded(at, 3), ".png"), png_of(frames[at]));
    const std::string direction = direction_in(workspace / "frames");
    EXPECT_THAT(read_file(base + ".txt"), testing::EndsWith(" moving " + direction));
    EXPECT_EQ(direction_between(frames[0], frames[1]), "none");  // a quarter of the way
    EXPECT_EQ(direction_between(frames[0], frames[2]), direction);
    EXPECT_EQ(fs::exists(base + "-still.png"), clip % 10 == 0);
    directions.insert(direction);
  }
  EXPECT_EQ(directions.size(), 4);
  EXPECT_EQ(read_file(workspace / "made/00000-still.txt"), "an ankle boot");
}

}  // namespace
}  // namespace calotype::test
