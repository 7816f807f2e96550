// Every awkward picture is made from a clean twin, mostly by ImageMagick, and must decode like it.
#include "core/media/picture.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vips/vips8>

#include "core/base/text.h"
#include "core/media/clip.h"
#include "tests/media/pictures.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;

class Pictures : public testing::Test {
 protected:
  /// `format` is ImageMagick's, such as PNG48.
  std::string converted(const std::string& options, const std::string& format, const fs::path& from = {}) {
    std::vector<std::string> command = {"convert", from.empty() ? clean_file : from};
    if (!options.empty()) std::ranges::copy(split(options, ' '), std::back_inserter(command));
    command.push_back(format + ":" + (workspace / "converted").string());
    run_tool(command);
    return read_file(workspace / "converted");
  }

  Image twin(const std::string& options) {
    return decode_picture(converted(options + " -depth 8", "PNG24")).colour;
  }

  static std::string saved(const vips::VImage& image, const char* format) {
    void* buffer = nullptr;
    size_t size = 0;
    image.write_to_buffer(format, &buffer, &size);
    std::string bytes(static_cast<const char*>(buffer), size);
    g_free(buffer);
    return bytes;
  }

  vips::VImage clean_in_vips() const { return vips::VImage::new_from_file(clean_file.c_str()); }

  Workspace workspace;
  Image clean = gradient(48, 32);
  fs::path clean_file = workspace.write("clean.png", png_of(clean));
};

TEST_F(Pictures, LosslessFormatsGiveTheCleanPixels) {
  const std::vector<std::pair<std::string, std::string>> kinds = {{"", "PNG48"},
                                                                  {"-interlace PNG", "PNG24"},
                                                                  {"", "PNG32"},
                                                                  {"-depth 16", "TIFF"},
                                                                  {"-compress lzw -endian msb", "TIFF"},
                                                                  {"-define webp:lossless=true", "WEBP"},
                                                                  {"", "PPM"}};
  for (const auto& [options, format] : kinds) {
    const std::string bytes = converted(options, format);
    EXPECT_EQ(verify_picture(bytes).size, (Size{48, 32})) << format;
    EXPECT_EQ(largest_difference(decode_picture(bytes).colour, clean), 0) << format << " " << options;
  }
}

TEST_F(Pictures, LossyFormatsComeClose) {
  for (const char* format :
       {".jpg[Q=98]", ".jpg[Q=98,interlace]", ".webp[Q=98]", ".avif[Q=95]", ".heic[Q=95]", ".jxl[Q=98]"}) {
    const std::string bytes = saved(clean_in_vips(), format);
    EXPECT_LT(mean_difference(decode_picture(bytes).colour, clean), 2.5) << format;
    EXPECT_THAT(reason_of([&] { verify_picture(bytes.substr(0, bytes.size() * 9 / 10)); }),
                HasSubstr("cut short"))
        << format;
  }
}

TEST_F(Pictures, BmpIsAClipOfOneFrame) {
  for (const char* format : {"BMP3", "BMP"}) {
    const SliceReader file({workspace.write("a.bmp", converted("", format))});
    const ClipFacts facts = scan_clip(file);
    EXPECT_THAT(facts.timeline.ticks, testing::ElementsAre(0));
    EXPECT_EQ(decode_frames(file, facts.timeline.ticks).front().colour, clean);
  }
}

TEST_F(Pictures, EveryOrientationTagIsApplied) {
  // What a camera stores for each tag, given the upright picture.
  const std::vector<std::string> stored = {"-flop",       "-rotate 180", "-flip",     "-transpose",
                                           "-rotate -90", "-transverse", "-rotate 90"};
  for (int tag = 2; tag <= 8; ++tag) {
    const std::string turned = converted(stored[tag - 2], "PNG24");
    vips::VImage image = vips::VImage::new_from_buffer(turned, "").copy();
    image.set(VIPS_META_ORIENTATION, tag);
    EXPECT_EQ(decode_picture(saved(image, ".tif")).colour, clean) << tag;
    const std::string jpeg = saved(image, ".jpg[Q=98]");
    EXPECT_EQ(verify_picture(jpeg).size, (Size{48, 32})) << tag;
    EXPECT_LT(mean_difference(decode_picture(jpeg).colour, clean), 1.5) << tag;
  }
}

TEST_F(Pictures, PaletteAndGreyBecomeRgb) {
  const fs::path few = workspace.write("few.png", converted("+dither -colors 40", "PNG24"));
  for (const char* format : {"PNG8", "GIF"}) {
    EXPECT_EQ(decode_picture(converted("", format, few)).colour, read_image(few)) << format;
  }
  const Image grey = with_channels(with_channels(clean, 1), 3);
  const fs::path grey_file = workspace.write("grey.png", png_of(grey));
  for (const char* depth : {"8", "16"}) {
    const std::string options = cat("-define png:color-type=0 -define png:bit-depth=", depth);
    EXPECT_EQ(decode_picture(converted(options, "PNG", grey_file)).colour, grey) << depth;
  }
  EXPECT_EQ(decode_picture(converted("-monochrome", "PNG")).colour, twin("-monochrome"));
}

TEST_F(Pictures, TransparencyLiesOnTheBackground) {
  Image rgba = Image::filled(3, 1, 4, 0);
  rgba.pixels = {200, 200, 200, 255, 100, 100, 100, 128, 9, 9, 9, 0};
  const fs::path file = workspace.write("rgba.png", png_of(rgba));
  const Image expected = {3, 1, 3, {200, 200, 200, 50, 178, 70, 0, 255, 40}};
  const std::vector<std::pair<std::string, std::string>> kinds = {
      {"", "PNG32"}, {"", "PNG64"}, {"-define png:color-type=4", "PNG"}, {"-depth 16", "TIFF"}};
  for (const auto& [options, format] : kinds) {
    const std::string bytes = converted(options, format, file);
    const Picture picture = decode_picture(bytes, {.background = {0, 255, 40}});
    EXPECT_TRUE(verify_picture(bytes).has_alpha);
    EXPECT_LE(largest_difference(picture.colour, expected), 1) << format;
    EXPECT_THAT(picture.alpha.value().pixels, testing::ElementsAre(255, 128, 0)) << format;
  }
  for (const char* palette : {"PNG8", "GIF"}) {
    const Image colour = decode_picture(converted("", palette, file), {.background = {0, 255, 40}}).colour;
    EXPECT_THAT(std::span(colour.pixels).last(3), testing::ElementsAre(0, 255, 40)) << palette;
  }
}

TEST_F(Pictures, InksWithoutAProfileFollowThePlainRule) {
  EXPECT_LE(largest_difference(decode_picture(converted("-colorspace CMYK", "TIFF")).colour, clean), 2);
  EXPECT_LT(mean_difference(decode_picture(converted("-colorspace CMYK -quality 98", "JPEG")).colour, clean),
            2);
}

TEST_F(Pictures, ColourProfilesAreConvertedToSrgb) {
  const auto in_profile = [&](const char* profile, int depth) {
    return clean_in_vips().icc_transform(
        profile, vips::VImage::option()->set("input_profile", "srgb")->set("depth", depth));
  };
  EXPECT_GT(mean_difference(decode_picture(saved(in_profile("p3", 8), ".png[strip]")).colour, clean), 4);
  EXPECT_LT(mean_difference(decode_picture(saved(in_profile("p3", 8), ".png")).colour, clean), 1);
  EXPECT_LT(mean_difference(decode_picture(saved(in_profile("p3", 16), ".png")).colour, clean), 1);
  for (const int depth : {8, 16}) {
    const Picture half =
        decode_picture(saved(in_profile("p3", depth).bandjoin(depth == 8 ? 128 : 128 * 257), ".png"));
    EXPECT_EQ(half.alpha.value().pixels.front(), 128) << depth;
  }
  // Printing inks cannot reach every colour, but come far closer than the plain rule would.
  const double with = mean_difference(decode_picture(saved(in_profile("cmyk", 8), ".tif")).colour, clean);
  const double without =
      mean_difference(decode_picture(saved(in_profile("cmyk", 8), ".tif[strip]")).colour, clean);
  EXPECT_LT(with, without / 2);
}

TEST_F(Pictures, ABrokenProfileIsIgnored) {
  vips::VImage image = clean_in_vips().copy();
  const std::string junk = "0123456789abcdefRGB not a profile at all";
  vips_image_set_blob_copy(image.get_image(), VIPS_META_ICC_NAME, junk.data(), junk.size());
  EXPECT_LT(mean_difference(decode_picture(saved(image, ".jpg[Q=98]")).colour, clean), 1.5);
}

TEST_F(Pictures, AnEnormousPictureIsShrunkAsItIsRead) {
  const vips::VImage large = clean_in_vips().zoom(100, 100);
  for (const char* format : {".jpg", ".png[compression=1]"}) {
    const Image read = decode_picture(saved(large, format), {.wanted = Size{48, 32}}).colour;
    EXPECT_THAT(read.width, testing::AllOf(testing::Ge(3 * 48), testing::Lt(6 * 48))) << format;
    EXPECT_LT(mean_difference(resize(read, {48, 32}, Filter::Bicubic), clean), 1.5) << format;
  }
}

TEST_F(Pictures, OnePixelIsEnough) {
  const Image dot = decode_picture(png_of(gradient(1, 1)), {.wanted = Size{32, 32}}).colour;
  const Image enlarged = resize(dot, {32, 32}, Filter::Bicubic);
  EXPECT_THAT(std::span(enlarged.pixels).last(3), testing::ElementsAre(30, 40, 30));
}

TEST_F(Pictures, FilesCutShortAreRefused) {
  const fs::path noisy =
      workspace.write("noisy.png", converted("-resize 400x300! -seed 1 +noise Gaussian", "PNG24"));
  for (const char* format : {"JPEG", "PNG", "WEBP", "TIFF", "GIF", "PPM"}) {
    const std::string whole = converted("", format, noisy);
    for (const size_t kept : {size_t{40}, whole.size() / 2, whole.size() * 9 / 10}) {
      const std::string_view part = std::string_view(whole).substr(0, kept);
      EXPECT_THAT(reason_of([&] { verify_picture(part); }), HasSubstr("cut short")) << format << " " << kept;
      EXPECT_THAT(reason_of([&] { decode_picture(part); }), HasSubstr("cut short")) << format << " " << kept;
    }
  }
}

TEST_F(Pictures, OnlyOrdinaryPicturesAreRead) {
  EXPECT_EQ(reason_of([] { verify_picture(""); }), "it is empty");
  for (const char* bytes : {"<html>404</html>", "%PDF-1.4",
                            R"(<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"></svg>)"}) {
    EXPECT_THAT(reason_of([&] { verify_picture(bytes); }), HasSubstr("not a picture")) << bytes;
  }
}

TEST_F(Pictures, ThePixelLimitIsCheckedInTheHeader) {
  std::string jpeg = saved(clean_in_vips(), ".jpg[strip]");
  jpeg.replace(jpeg.find("\xff\xc0") + 5, 4, "\xea\x60\xea\x60");  // 60,000 x 60,000
  EXPECT_EQ(reason_of([&] { verify_picture(jpeg); }),
            "at 60000x60000 it is over the limit of 500 megapixels");
}

TEST(Resize, AWindowIsAPartOfTheWhole) {
  const Image image = gradient(57, 31);
  for (const Size size : {Size{20, 13}, Size{90, 70}, Size{57, 12}}) {
    const Image whole = resize(image, size, Filter::Bicubic);
    const Image part = resize(image, size, Filter::Bicubic, {5, 3, {8, 6}});
    EXPECT_EQ(part, resize(whole, size, Filter::Box, {5, 3, {8, 6}}));
  }
}

}  // namespace
}  // namespace calotype::test
