#include "tests/data_page/swapped_labels.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/formats/idx.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

constexpr int kGarmentSide = 28;

std::string idx_header(const std::vector<int>& shape) {
  std::string header = {0, 0, 8, static_cast<char>(shape.size())};
  for (const int length : shape) {
    for (const int shift : {24, 16, 8, 0}) header += static_cast<char>(length >> shift);
  }
  return header;
}

}  // namespace

std::set<std::string> write_swapped_garments(const fs::path& folder, int count,
                                             const std::vector<int>& classes, int64_t seed) {
  const IdxArray pictures = read_idx(fashion_mnist() / "t10k-images-idx3-ubyte.gz");
  const IdxArray labels = read_idx(fashion_mnist() / "t10k-labels-idx1-ubyte.gz");
  std::vector<int> chosen;
  for (int at = 0; at < std::ssize(labels.values); ++at) {
    if (std::ranges::count(classes, labels.values[at]) > 0) chosen.push_back(at);
  }
  RandomStream random(seed, "swapped labels");
  random.shuffle(chosen);
  std::set<int> swapped;
  while (std::ssize(swapped) < count / 50) swapped.insert(static_cast<int>(random.below(count)));

  std::string picture_bytes = idx_header({count, kGarmentSide, kGarmentSide});
  std::string label_bytes = idx_header({count});
  std::set<std::string> names;
  for (int at = 0; at < count; ++at) {
    const auto first = pictures.values.begin() + chosen.at(at) * kGarmentSide * kGarmentSide;
    picture_bytes.append(first, first + kGarmentSide * kGarmentSide);
    size_t label = std::ranges::find(classes, labels.values[chosen[at]]) - classes.begin();
    if (swapped.contains(at)) {
      label = (label + 1 + random.below(classes.size() - 1)) % classes.size();
      names.insert("train-images-idx3-ubyte#" + std::to_string(at));
    }
    label_bytes += static_cast<char>(label);
  }
  create_folders(folder);
  write_file(folder / "train-images-idx3-ubyte", picture_bytes);
  write_file(folder / "train-labels-idx1-ubyte", label_bytes);
  return names;
}

}  // namespace calotype::test
