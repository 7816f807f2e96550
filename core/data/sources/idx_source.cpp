#include "core/data/sources/idx_source.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/sources/listing.h"
#include "core/formats/stored_tensor.h"
#include "core/media/picture.h"

namespace calotype {
namespace {

bool name_has(const std::string& name, const char* part) {
  return lower_ascii(name).find(part) != std::string::npos;
}

bool is_idx_of(const std::string& name, char dimensions) {
  return role_of(name) == FileRole::Other && name_has(name, cat("idx", dimensions).c_str()) &&
         name_has(name, "ubyte");
}

bool is_idx_of_pictures(const std::string& name) {
  return is_idx_of(name, '3') || is_idx_of(name, '4');
}

/// train-images-idx3-ubyte.gz goes with train-labels-idx1-ubyte, gzipped or not.
std::optional<fs::path> find_idx_labels(const fs::path& pictures) {
  const std::string name = lower_ascii(pictures.filename().string());
  const std::string prefix = name.substr(0, std::min(name.find("images"), name.find("idx")));
  for (const std::string& other : Listing(pictures.parent_path()).files) {
    const std::string known = lower_ascii(other);
    if (is_idx_of(other, '1') &&
        known.substr(0, std::min(known.find("labels"), known.find("idx"))) == prefix) {
      return pictures.parent_path() / other;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<fs::path> find_idx_pictures(const fs::path& path) {
  if (!fs::is_directory(path)) {
    const std::string name = path.filename().string();
    const bool idx = role_of(name) == FileRole::Other && (name_has(name, "idx") || name_has(name, "ubyte"));
    return idx ? std::optional(path) : std::nullopt;
  }
  std::vector<std::string> names = Listing(path).files;
  std::erase_if(names, [](const std::string& name) { return !is_idx_of_pictures(name); });
  if (std::ranges::any_of(names, [](const std::string& name) { return name_has(name, "train"); })) {
    std::erase_if(names, [](const std::string& name) { return !name_has(name, "train"); });
  }
  if (names.size() == 2 && names[1] == names[0] + ".gz") names.pop_back();
  if (names.size() > 1) {
    throw InputError(cat(path.string(), " holds several IDX datasets (", printable(join_some(names, 4)),
                         "). Give the one to use as the dataset's path."));
  }
  return names.empty() ? std::nullopt : std::optional(path / names.front());
}

void scan_idx(const fs::path& path, Collector& collector) {
  collector.recognise("IDX");
  const auto pictures = std::make_shared<const IdxArray>(read_idx(path));
  const Shape& shape = pictures->shape;
  const bool colour = shape.size() == 4 && (shape[3] == 3 || shape[3] == 1);
  if ((shape.size() != 3 && !colour) || pictures->values.empty() || shape[1] * shape[2] > kMostPixels) {
    throw InputError(cat(path.string(), " holds an array of shape ", format_shape(shape),
                         ", not pictures: [count, height, width] or [count, height, width, 3]."));
  }
  IdxArray labels;
  if (const auto labels_path = find_idx_labels(path)) {
    labels = read_idx(*labels_path);
    if (labels.shape != Shape{shape[0]}) {
      throw InputError(cat(labels_path->string(), " holds labels of shape ", format_shape(labels.shape),
                           ", but ", path.filename().string(), " holds ", counted(shape[0], "picture"),
                           ". Use the two files of one dataset."));
    }
    collector.add_class({.number = *std::ranges::max_element(labels.values)});
  }

  Candidate candidate = {
      .store = collector.add_store(
          {.kind = Store::Kind::Idx, .path = path, .name = path.filename(), .array = pictures})};
  const size_t length = pictures->values.size() / shape[0];
  const auto* bytes = reinterpret_cast<const char*>(pictures->values.data());
  const Size size = {static_cast<int>(shape[2]), static_cast<int>(shape[1])};
  for (; candidate.member < shape[0] && !collector.full(); ++candidate.member, bytes += length) {
    if (!labels.values.empty()) candidate.label.number = labels.values[candidate.member];
    collector.add_decoded(candidate, {.content = hash_content({bytes, length}), .size = size});
  }
}

}  // namespace calotype
