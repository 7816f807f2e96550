#include "core/media/picture.h"

#include <algorithm>
#include <memory>
#include <vector>
#include <vips/vips8>

#include "core/base/text.h"
#include "core/media/vips_runtime.h"

namespace calotype {
namespace {

using vips::VImage;

constexpr int kRowsAtOnce = 16;
constexpr int kShrinkMargin = 3;  // from here on, two-step reduction looks the same as one step

struct PictureLoader {
  const char* operation;
  const char* title;
};

/// Loaders are named, never guessed by libvips, which would also hand files to ImageMagick, Poppler and
/// librsvg.
PictureLoader loader_for(std::string_view bytes) {
  if (bytes.empty()) throw UnusableFile("it is empty");
  switch (sniff_picture(bytes).value_or(PictureFormat::Bmp)) {
    case PictureFormat::Jpeg:
      return {"jpegload_source", "JPEG"};
    case PictureFormat::Png:
      return {"pngload_source", "PNG"};
    case PictureFormat::Webp:
      return {"webpload_source", "WebP"};
    case PictureFormat::Tiff:
      return {"tiffload_source", "TIFF"};
    case PictureFormat::Gif:
      return {"gifload_source", "GIF"};
    case PictureFormat::Heif:
      return {"heifload_source", "HEIF or AVIF"};
    case PictureFormat::JpegXl:
      return {"jxlload_source", "JPEG XL"};
    case PictureFormat::Netpbm:
      return {"ppmload_source", "Netpbm"};
    case PictureFormat::Bmp:
      break;
  }
  throw UnusableFile("its content is not a picture in a known format");
}

/// Reads the header; pixels are decoded as they are asked for.
VImage open_picture(std::string_view bytes, int jpeg_shrink = 1) {
  const PictureLoader loader = loader_for(bytes);
  if (vips_type_find("VipsOperation", loader.operation) == 0) {
    throw UnusableFile(cat("this libvips was built without ", loader.title));
  }
  const vips::VSource source(vips_source_new_from_memory(bytes.data(), bytes.size()));
  VImage image;
  vips::VOption* options = VImage::option()
                               ->set("source", source)
                               ->set("out", &image)
                               ->set("access", VIPS_ACCESS_SEQUENTIAL)
                               ->set("fail_on", VIPS_FAIL_ON_ERROR);
  if (jpeg_shrink > 1) options->set("shrink", jpeg_shrink);
  VImage::call(loader.operation, options);
  check_pixel_limit({image.width(), image.height()});
  return image;
}

int header_number(const VImage& image, const char* name) {
  return image.get_typeof(name) != 0 ? image.get_int(name) : 1;
}

/// Ink without a profile has no defined colour. This is the plain rule by which such files are written.
VImage rgb_from_plain_inks(const VImage& image) {
  const double full = image.format() == VIPS_FORMAT_USHORT ? 65535 : 255;
  const VImage level = image / full;
  VImage rgb = (1 - level.extract_band(0, VImage::option()->set("n", 3))) * (1 - level[3]);
  if (image.bands() > 4) rgb = rgb.bandjoin(level[4]);
  return (rgb * 255 + 0.5)
      .cast(VIPS_FORMAT_UCHAR)
      .copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_sRGB));
}

bool has_fitting_profile(const VImage& image) {
  if (image.get_typeof(VIPS_META_ICC_NAME) == 0 || vips_band_format_isfloat(image.format())) return false;
  size_t size = 0;
  const void* profile = image.get_blob(VIPS_META_ICC_NAME, &size);
  const std::string_view header(static_cast<const char*>(profile), size);
  const bool inks = image.interpretation() == VIPS_INTERPRETATION_CMYK;
  const std::string_view space = inks ? "CMYK" : image.bands() < 3 ? "GRAY" : "RGB ";
  return size > 20 && header.substr(16, 4) == space &&
         vips_icc_is_compatible_profile(image.get_image(), profile, size);
}

/// 8-bit RGB, or RGBA.
VImage to_srgb(VImage image) {
  if (has_fitting_profile(image)) {
    // At 16 bits libvips carries alpha across unscaled, so the depth is kept here and reduced below.
    const int depth = image.format() == VIPS_FORMAT_USHORT ? 16 : 8;
    image = image.icc_transform("srgb", VImage::option()->set("embedded", true)->set("depth", depth));
  } else if (image.interpretation() == VIPS_INTERPRETATION_CMYK) {
    image = rgb_from_plain_inks(image);
  } else if (vips_band_format_isfloat(image.format()) && image.bands() < 3) {
    image = (image * 255 + 0.5).cast(VIPS_FORMAT_UCHAR);
  }
  if (image.interpretation() != VIPS_INTERPRETATION_sRGB) image = image.colourspace(VIPS_INTERPRETATION_sRGB);
  if (image.format() != VIPS_FORMAT_UCHAR) image = image.cast(VIPS_FORMAT_UCHAR);
  if (image.bands() > 4) image = image.extract_band(0, VImage::option()->set("n", 4));
  if (image.bands() < 3) throw UnusableFile("its channels are neither grey, RGB nor CMYK");
  return image;
}

/// Computes the picture from the top down on this thread. libvips' own sinks hand each picture to a pool of
/// threads, which costs more than decoding a small one.
template <class TakeRow>
void for_each_row(const VImage& image, const TakeRow& take) {
  const std::unique_ptr<VipsRegion, decltype(&g_object_unref)> region(vips_region_new(image.get_image()),
                                                                      g_object_unref);
  if (!region) throw vips::VError();
  for (int top = 0; top < image.height(); top += kRowsAtOnce) {
    const VipsRect strip = {0, top, image.width(), std::min(kRowsAtOnce, image.height() - top)};
    if (vips_region_prepare(region.get(), &strip) != 0) throw vips::VError();
    for (int y = top; y < top + strip.height; ++y) take(y, VIPS_REGION_ADDR(region.get(), 0, y));
  }
}

Image render(const VImage& image) {
  Image result = Image::filled(image.width(), image.height(), image.bands(), 0);
  for_each_row(image, [&](int y, const uint8_t* row) {
    std::copy_n(row, result.offset(0, 1), &result.pixels[result.offset(0, y)]);
  });
  return result;
}

int shrink_factor(const VImage& image, int orientation, const std::optional<Size>& wanted) {
  if (!wanted) return 1;
  const Size size = upright_size({image.width(), image.height()}, orientation);
  return std::max(1, std::min(size.width / wanted->width, size.height / wanted->height) / kShrinkMargin);
}

/// libvips keeps one error text for all threads, so the reason is ours.
template <class Work>
auto decoding(std::string_view bytes, const Work& work) {
  start_vips();
  try {
    return work();
  } catch (const vips::VError&) {
    vips_error_clear();
    throw UnusableFile(cat("its ", loader_for(bytes).title, " data is cut short or damaged"));
  }
}

}  // namespace

void check_pixel_limit(Size size) {
  if (size.width < 1 || size.height < 1) throw UnusableFile("it has no pixels");
  if (size.area() > kMostPixels) {
    throw UnusableFile(cat("at ", size.width, "x", size.height, " it is over the limit of ",
                           kMostPixels / 1'000'000, " megapixels"));
  }
}

PictureFacts verify_picture(std::string_view bytes) {
  return decoding(bytes, [&] {
    const VImage image = open_picture(bytes);
    const auto format = sniff_picture(bytes);
    const PictureFacts facts = {
        .size = upright_size({image.width(), image.height()}, header_number(image, VIPS_META_ORIENTATION)),
        .has_alpha = image.has_alpha(),
        .animated = format == PictureFormat::Gif && header_number(image, VIPS_META_N_PAGES) > 1};
    // A JPEG read at an eighth of its size still has every byte parsed.
    const bool large_jpeg = format == PictureFormat::Jpeg && std::min(image.width(), image.height()) >= 256;
    for_each_row(large_jpeg ? open_picture(bytes, 8) : image, [](int, const uint8_t*) {});
    return facts;
  });
}

Picture decode_picture(std::string_view bytes, const DecodeOptions& options) {
  return decoding(bytes, [&]() -> Picture {
    VImage image = open_picture(bytes);
    const int orientation = header_number(image, VIPS_META_ORIENTATION);
    if (const int factor = shrink_factor(image, orientation, options.wanted);
        factor > 1 && sniff_picture(bytes) == PictureFormat::Jpeg) {
      image = open_picture(bytes, factor >= 8 ? 8 : factor >= 4 ? 4 : 2);
    }
    image = to_srgb(image);
    if (image.bands() == 4) {  // before any shrinking, or hidden colours would bleed into the edges
      const std::vector<double> background(options.background.begin(), options.background.end());
      image = image.flatten(VImage::option()->set("background", background)).bandjoin(image[3]);
    }
    if (const int factor = shrink_factor(image, orientation, options.wanted); factor > 1) {
      image = image.shrink(factor, factor);
    }
    Image whole = turn_upright(render(image), orientation);
    if (whole.channels == 3) return {std::move(whole)};
    return {take_channels(whole, 0, 3), take_channels(whole, 3, 1)};
  });
}

}  // namespace calotype
