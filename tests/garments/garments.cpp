#include "tests/garments/garments.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/formats/idx.h"
#include "core/media/picture.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

constexpr size_t kPixels = size_t{28} * 28;
constexpr size_t kClasses = 10;

int64_t squared_distance(const uint8_t* a, const uint8_t* b) {
  int sum = 0;
  for (size_t pixel = 0; pixel < kPixels; ++pixel) sum += (a[pixel] - b[pixel]) * (a[pixel] - b[pixel]);
  return sum;
}

double mean_deviation(const std::vector<const uint8_t*>& pictures) {
  const auto count = static_cast<double>(pictures.size());
  double total = 0;
  for (size_t pixel = 0; pixel < kPixels; ++pixel) {
    double sum = 0;
    double squares = 0;
    for (const uint8_t* picture : pictures) {
      sum += picture[pixel];
      squares += picture[pixel] * picture[pixel];
    }
    total += std::sqrt(std::max(0.0, squares - sum * sum / count) / (count - 1));
  }
  return total / kPixels;
}

}  // namespace

GarmentScore score_garments(const std::vector<GarmentPixels>& pictures) {
  const IdxArray real = read_idx(fashion_mnist() / "t10k-images-idx3-ubyte.gz");
  const IdxArray labels = read_idx(fashion_mnist() / "t10k-labels-idx1-ubyte.gz");
  std::vector<std::vector<const uint8_t*>> real_by_class(kClasses);
  std::vector<std::vector<const uint8_t*>> made_by_class(kClasses);
  for (size_t index = 0; index < labels.values.size(); ++index) {
    real_by_class[labels.values[index]].push_back(&real.values[index * kPixels]);
  }

  GarmentScore score{.class_accuracies = std::vector<double>(kClasses), .lowest_spread = INFINITY};
  std::vector<int64_t> distances(labels.values.size());
  for (size_t made = 0; made < pictures.size(); ++made) {
    const size_t requested = made * kClasses / pictures.size();
    made_by_class[requested].push_back(pictures[made].data());
    for (size_t index = 0; index < distances.size(); ++index) {
      distances[index] = squared_distance(pictures[made].data(), &real.values[index * kPixels]);
    }
    const uint8_t nearest = labels.values[std::ranges::min_element(distances) - distances.begin()];
    if (nearest != requested) continue;
    score.accuracy += 1 / static_cast<double>(pictures.size());
    score.class_accuracies[requested] += kClasses / static_cast<double>(pictures.size());
  }
  for (size_t label = 0; label < kClasses; ++label) {
    const double spread = mean_deviation(made_by_class[label]) / mean_deviation(real_by_class[label]);
    score.spread += spread / kClasses;
    score.lowest_spread = std::min(score.lowest_spread, spread);
  }
  return score;
}

std::vector<GarmentPixels> read_garments(const fs::path& folder) {
  std::vector<GarmentPixels> pictures;
  for (int64_t index = 0; fs::exists(folder / (zero_padded(index, 3) + ".png")); ++index) {
    const Image image = decode_picture(read_file(folder / (zero_padded(index, 3) + ".png"))).colour;
    if (image.width != 28 || image.height != 28)
      throw InputError(folder.string() + " holds pictures that are not 28x28");
    GarmentPixels& grey = pictures.emplace_back(kPixels);
    for (size_t pixel = 0; pixel < kPixels; ++pixel) grey[pixel] = image.pixels[pixel * image.channels];
  }
  return pictures;
}

}  // namespace calotype::test
