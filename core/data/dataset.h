#pragma once

#include <string>
#include <vector>

#include "core/base/image.h"
#include "core/config/settings.h"
#include "core/formats/idx.h"

namespace calotype {

struct PictureSize {
  int64_t width = 0;
  int64_t height = 0;

  auto operator<=>(const PictureSize&) const = default;
};

/// The size with the shape of `source`, an area of about resolution^2, and sides that are multiples of
/// `multiple`.
PictureSize training_size(PictureSize source, int64_t resolution, int64_t multiple);

/// The samples that a config names. Safe to read from several threads.
class Dataset {
 public:
  /// Reads and checks all of it. Throws InputError.
  explicit Dataset(const Settings& settings);

  int64_t size() const { return size_; }
  std::string name(int64_t index) const;
  /// Stays with a sample when others are added or removed.
  uint64_t id(int64_t index) const;
  int64_t label(int64_t index) const;
  Image load(int64_t index) const;

  PictureSize picture_size() const { return {pictures_.shape[2], pictures_.shape[1]}; }
  int64_t channels() const { return pictures_.shape.size() == 4 ? pictures_.shape[3] : 1; }
  /// 1 for unlabelled data.
  int64_t class_count() const { return class_count_; }
  const std::vector<std::string>& class_names() const { return class_names_; }
  /// Changes whenever a sample or a label does.
  uint64_t fingerprint() const { return fingerprint_; }

 private:
  std::string file_name_;
  IdxArray pictures_;
  IdxArray labels_;
  int64_t size_ = 0;
  int64_t class_count_ = 1;
  std::vector<std::string> class_names_;
  uint64_t fingerprint_ = 0;
};

}  // namespace calotype
