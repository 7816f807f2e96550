#include "tests/garments/motion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/layout/reference.h"
#include "core/formats/idx.h"
#include "core/media/clip_writer.h"
#include "core/media/image_writer.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

constexpr int kGarmentSide = 28;
constexpr double kMovingRate = 8;
constexpr std::array kGarmentNames = {"a t-shirt", "a trouser", "a pullover", "a dress", "a coat",
                                      "a sandal",  "a shirt",   "a sneaker",  "a bag",   "an ankle boot"};

struct Heading {
  const char* name;
  bool is_vertical;
  bool is_backward;
};
constexpr std::array<Heading, 4> kHeadings = {
    {{"left", false, true}, {"right", false, false}, {"up", true, true}, {"down", true, false}}};

int shrunk_side(int side) {
  return side * 5 / 8;
}

int travel(int side) {
  return side - shrunk_side(side);
}

Image on_black(const Image& garment, int side, int left, int top) {
  Image frame = Image::filled(side, side, 1, 0);
  for (int y = 0; y < garment.height; ++y)
    std::copy_n(&garment.pixels[garment.offset(0, y)], garment.width,
                &frame.pixels[frame.offset(left, top + y)]);
  return frame;
}

std::vector<Image> crossing(const Image& garment, int side, int frames, const Heading& heading, int lane) {
  std::vector<Image> clip;
  for (int frame = 0; frame < frames; ++frame) {
    const auto covered = static_cast<int>(std::lround(travel(side) * frame / (frames - 1.0)));
    const int along = heading.is_backward ? travel(side) - covered : covered;
    clip.push_back(heading.is_vertical ? on_black(garment, side, lane, along)
                                       : on_black(garment, side, along, lane));
  }
  return clip;
}

/// x and y. Unset for a black picture.
std::optional<std::array<double, 2>> centre_of_brightness(const Image& picture) {
  const Image grey = with_channels(picture, 1);
  double total = 0;
  std::array<double, 2> moments{};
  for (int y = 0; y < grey.height; ++y) {
    for (int x = 0; x < grey.width; ++x) {
      const double level = grey.pixels[grey.offset(x, y)];
      total += level;
      moments[0] += level * x;
      moments[1] += level * y;
    }
  }
  if (total == 0) return std::nullopt;
  return std::array{moments[0] / total, moments[1] / total};
}

}  // namespace

void make_moving_garments(const fs::path& folder, int64_t count, int side, int frames) {
  const IdxArray pictures = read_idx(fashion_mnist() / "train-images-idx3-ubyte.gz");
  const IdxArray labels = read_idx(fashion_mnist() / "train-labels-idx1-ubyte.gz");
  create_folders(folder);
  for (int64_t at = 0; at < count; ++at) {
    const int64_t index = at % std::ssize(labels.values);
    const auto first = pictures.values.begin() + index * kGarmentSide * kGarmentSide;
    const Image garment =
        resize({kGarmentSide, kGarmentSide, 1, {first, first + kGarmentSide * kGarmentSide}},
               {shrunk_side(side), shrunk_side(side)}, Filter::Bicubic);
    RandomStream random(0, "moving garments", at);
    const Heading& heading = kHeadings[random.below(kHeadings.size())];
    const std::vector<Image> clip =
        crossing(garment, side, frames, heading, static_cast<int>(random.below(travel(side) + 1)));
    const std::string base = folder / zero_padded(at, 5);
    const char* name = kGarmentNames.at(labels.values[index]);
    write_file(base + ".mp4", encode_clip(clip, kMovingRate, "a.mp4"));
    write_file(base + ".txt", cat(name, " moving ", heading.name));
    if (at % 10 != 0) continue;
    write_file(base + "-still.png", encode_image(clip[random.below(clip.size())], "a.png"));
    write_file(base + "-still.txt", name);
  }
}

std::string direction_between(const Image& first, const Image& last) {
  const auto from = centre_of_brightness(first);
  const auto to = centre_of_brightness(last);
  if (!from || !to) return "none";
  const double right = (*to)[0] - (*from)[0];
  const double down = (*to)[1] - (*from)[1];
  const bool is_vertical = std::abs(down) > std::abs(right);
  if (3 * std::abs(is_vertical ? down : right) < travel(is_vertical ? first.height : first.width))
    return "none";
  if (is_vertical) return down < 0 ? "up" : "down";
  return right < 0 ? "left" : "right";
}

std::string direction_in(const fs::path& folder) {
  const auto frame = [&](int64_t at) { return folder / (zero_padded(at, 3) + ".png"); };
  int64_t last = 0;
  while (fs::exists(frame(last + 1))) ++last;
  const Image first = read_still(frame(0), 1);
  return direction_between(first, read_still(frame(last), 1));
}

}  // namespace calotype::test
