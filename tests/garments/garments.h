#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

// Judges generated garments by the Fashion-MNIST test set, which training never sees.
namespace calotype::test {

using GarmentPixels = std::vector<uint8_t>;  // 28 x 28

struct GarmentScore {
  /// The share whose nearest test picture, by squared distance, is of the requested class.
  double accuracy = 0;
  std::vector<double> class_accuracies;
  /// The standard deviation of a pixel within a class, averaged over pixels, as a share of the real one:
  double spread = 0;         ///< over all classes
  double lowest_spread = 0;  ///< in the least varied class
};

/// Equally many pictures of each class, in the order of the classes.
GarmentScore score_garments(const std::vector<GarmentPixels>& pictures);

/// 000.png, 001.png... as `calotype sample` writes them.
std::vector<GarmentPixels> read_garments(const std::filesystem::path& folder);

}  // namespace calotype::test
