#include "core/media/image_ops.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

namespace calotype {
namespace {

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

double filter_reach(Filter filter) {
  return filter == Filter::Box ? 0.5 : filter == Filter::Bicubic ? 2 : 3;
}

double filter_weight(Filter filter, double x) {
  if (filter == Filter::Lanczos) return std::abs(x) < 3 ? sinc(x) * sinc(x / 3) : 0;
  if (filter == Filter::Box) return x > -0.5 && x <= 0.5 ? 1 : 0;
  x = std::abs(x);  // Keys' cubic with a = -1/2
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

/// The input pixels that make one output pixel.
struct Taps {
  int first = 0;
  std::vector<float> weights;

  int end() const { return first + static_cast<int>(weights.size()); }
};

/// For outputs [begin, begin + count) of an axis that goes from `from` pixels to `to`. The filter widens by
/// the reduction, and at the borders the weights that remain are scaled to sum to one.
std::vector<Taps> axis_taps(int from, int to, Filter filter, int begin, int count) {
  const double scale = static_cast<double>(from) / to;
  const double width = std::max(scale, 1.0);
  const double reach = filter_reach(filter) * width;
  std::vector<Taps> all(count);
  for (int at = 0; at < count; ++at) {
    Taps& taps = all[at];
    if (from == to) {
      taps = {begin + at, {1}};
      continue;
    }
    const double centre = (begin + at + 0.5) * scale;
    taps.first = std::max(0, static_cast<int>(std::floor(centre - reach + 0.5)));
    const int end = std::min(from, static_cast<int>(std::floor(centre + reach + 0.5)));
    float sum = 0;
    for (int input = taps.first; input < end; ++input) {
      sum += taps.weights.emplace_back(filter_weight(filter, (input + 0.5 - centre) / width));
    }
    for (float& weight : taps.weights) weight /= sum;
  }
  return all;
}

uint8_t nearest_level(float value) {
  const float shifted = value + 0.5F;
  return shifted <= 0 ? 0 : shifted >= 255 ? 255 : static_cast<uint8_t>(shifted);
}

/// Rows [top, bottom) of the image, each resampled along its length.
Image resample_rows(const Image& image, const std::vector<Taps>& columns, int top, int bottom) {
  const int channels = image.channels;
  Image result = Image::filled(static_cast<int>(columns.size()), bottom - top, channels, 0);
  uint8_t* out = result.pixels.data();
  for (int y = top; y < bottom; ++y) {
    const uint8_t* row = &image.pixels[image.offset(0, y)];
    for (const Taps& taps : columns) {
      const float* weights = taps.weights.data();
      const size_t count = taps.weights.size();
      for (int channel = 0; channel < channels; ++channel) {
        const uint8_t* in = row + static_cast<size_t>(taps.first) * channels + channel;
        float sum = 0;
        for (size_t tap = 0; tap < count; ++tap) sum += weights[tap] * static_cast<float>(in[tap * channels]);
        *out++ = nearest_level(sum);
      }
    }
  }
  return result;
}

/// `image` holds the input's rows from `top` on.
Image resample_columns(const Image& image, const std::vector<Taps>& rows, int top) {
  Image result = Image::filled(image.width, static_cast<int>(rows.size()), image.channels, 0);
  const size_t length = image.offset(0, 1);
  std::vector<float> line(length);
  float* sums = line.data();
  uint8_t* out = result.pixels.data();
  for (const Taps& taps : rows) {
    std::ranges::fill(line, 0);
    const uint8_t* in = &image.pixels[image.offset(0, taps.first - top)];
    for (const float weight : taps.weights) {
      for (size_t at = 0; at < length; ++at) sums[at] += weight * static_cast<float>(*in++);
    }
    for (size_t at = 0; at < length; ++at) *out++ = nearest_level(sums[at]);
  }
  return result;
}

}  // namespace

bool has_shape_of(Size size, Size model) {
  const double expected_height = static_cast<double>(size.width) * model.height / model.width;
  return std::abs(size.height - expected_height) <= 1 + 0.02 * expected_height;
}

Image resize(const Image& image, Size size, Filter filter) {
  return resize(image, size, filter, {.size = size});
}

Image resize(const Image& image, Size size, Filter filter, const Window& window) {
  if (size == size_of(image) && size == window.size) return image;
  const auto columns = axis_taps(image.width, size.width, filter, window.left, window.size.width);
  const auto rows = axis_taps(image.height, size.height, filter, window.top, window.size.height);
  const int top = rows.front().first;
  return resample_columns(resample_rows(image, columns, top, rows.back().end()), rows, top);
}

Image mirror(const Image& image) {
  return turn_upright(image, 2);
}

Size upright_size(Size stored, int orientation) {
  return orientation >= 5 && orientation <= 8 ? Size{stored.height, stored.width} : stored;
}

Image turn_upright(Image image, int orientation) {
  if (orientation < 2 || orientation > 8) return image;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const Size size = upright_size(size_of(image), orientation);
  Image result = Image::filled(size.width, size.height, image.channels, 0);
  uint8_t* out = result.pixels.data();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const int across = transposed ? y : x;
      const int down = transposed ? x : y;
      const uint8_t* in = &image.pixels[image.offset(from_right ? image.width - 1 - across : across,
                                                     from_bottom ? image.height - 1 - down : down)];
      for (int channel = 0; channel < image.channels; ++channel) *out++ = in[channel];
    }
  }
  return result;
}

Image with_channels(Image image, int channels) {
  if (image.channels == channels) return image;
  Image result = Image::filled(image.width, image.height, channels, 0);
  const uint8_t* in = image.pixels.data();
  uint8_t* out = result.pixels.data();
  for (int64_t left = size_of(image).area(); left > 0; --left, in += image.channels, out += channels) {
    if (channels == 1) {
      out[0] = static_cast<uint8_t>((299 * in[0] + 587 * in[1] + 114 * in[2] + 500) / 1000);
    } else {
      out[0] = out[1] = out[2] = in[0];
    }
  }
  return result;
}

Image take_channels(const Image& image, int first, int count) {
  Image result = Image::filled(image.width, image.height, count, 0);
  const uint8_t* in = image.pixels.data() + first;
  uint8_t* out = result.pixels.data();
  for (int64_t left = size_of(image).area(); left > 0; --left, in += image.channels) {
    for (int channel = 0; channel < count; ++channel) *out++ = in[channel];
  }
  return result;
}

}  // namespace calotype
