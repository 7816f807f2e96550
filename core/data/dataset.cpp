#include "core/data/dataset.h"

#include <algorithm>
#include <cmath>
#include <regex>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/config/config.h"

namespace calotype {
namespace {

const std::regex kIdxPictures("images([-.])idx[34]-ubyte");

/// Of a folder's picture files, the training split's.
fs::path find_idx_pictures(const fs::path& path) {
  if (!fs::is_directory(path)) return path;
  std::vector<fs::path> found;
  for (const auto& entry : fs::directory_iterator(path)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with('.') && std::regex_search(name, kIdxPictures)) found.push_back(entry.path());
  }
  if (found.empty())
    throw InputError(path.string() + " holds no IDX file named like train-images-idx3-ubyte.gz.");
  std::ranges::sort(found);
  const auto training = std::ranges::find_if(found, [](const fs::path& file) {
    return file.filename().string().find("train") != std::string::npos;
  });
  return training == found.end() ? found.front() : *training;
}

std::optional<fs::path> find_idx_labels(const fs::path& pictures) {
  std::string name = std::regex_replace(pictures.filename().string(), kIdxPictures, "labels$1idx1-ubyte");
  if (name == pictures.filename()) return std::nullopt;
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  for (const char* ending : {"", ".gz"}) {
    if (fs::exists(pictures.parent_path() / (name + ending))) return pictures.parent_path() / (name + ending);
  }
  return std::nullopt;
}

uint64_t hash_idx(const IdxArray& array, int64_t rows, uint64_t seed) {
  if (array.values.empty()) return seed;
  return hash_bytes(
      {reinterpret_cast<const char*>(array.values.data()), array.values.size() / array.shape[0] * rows},
      seed);
}

}  // namespace

PictureSize training_size(PictureSize source, int64_t resolution, int64_t multiple) {
  const double scale = static_cast<double>(resolution) / std::sqrt(source.width * source.height);
  const auto side = [&](int64_t pixels) {
    return multiple * std::max<int64_t>(1, std::llround(static_cast<double>(pixels) * scale /
                                                        static_cast<double>(multiple)));
  };
  return {side(source.width), side(source.height)};
}

Dataset::Dataset(const Settings& settings) {
  const auto config = settings.section<DataConfig>("data");
  try {
    const fs::path file = find_idx_pictures(config.path);
    file_name_ = file.filename().string();
    pictures_ = read_idx(file);
    const size_t axes = pictures_.shape.size();
    if (pictures_.values.empty() || axes < 3 || axes > 4 || (channels() != 1 && channels() != 3)) {
      throw InputError(cat(file.string(), " has the shape ", format_shape(pictures_.shape),
                           ", not [pictures, height, width]. Give the file of pictures."));
    }
    if (const auto labels = find_idx_labels(file)) {
      labels_ = read_idx(*labels);
      if (labels_.shape != Shape{pictures_.shape[0]}) {
        throw InputError(cat(labels->string(), " has the shape ", format_shape(labels_.shape), " for ",
                             counted(pictures_.shape[0], "picture"), ". Give files that belong together."));
      }
      class_count_ = std::ranges::max(labels_.values) + 1;
    }
  } catch (const std::runtime_error& error) {
    settings.refuse("data.path", cat("cannot be used: ", error.what()));
  }
  class_names_ = config.class_names;
  if (!class_names_.empty() && std::ssize(class_names_) < class_count_) {
    settings.refuse("data.class_names",
                    cat("has ", counted(std::ssize(class_names_), "name"), ", but the dataset has ",
                        counted(class_count_, "class"), ". Give one for each, or none"));
  }
  class_names_.resize(std::min<size_t>(class_names_.size(), class_count_));
  size_ = std::min(pictures_.shape[0], config.max_samples.value_or(pictures_.shape[0]));
  fingerprint_ = hash_idx(labels_, size_, hash_idx(pictures_, size_, 0));
}

std::string Dataset::name(int64_t index) const {
  return cat(file_name_, "#", index);
}

uint64_t Dataset::id(int64_t index) const {
  return index;
}

int64_t Dataset::label(int64_t index) const {
  return labels_.values.empty() ? 0 : labels_.values[index];
}

Image Dataset::load(int64_t index) const {
  const auto [width, height] = picture_size();
  const int64_t bytes = width * height * channels();
  const auto first = pictures_.values.begin() + index * bytes;
  return {static_cast<int>(width),
          static_cast<int>(height),
          static_cast<int>(channels()),
          {first, first + bytes}};
}

}  // namespace calotype
