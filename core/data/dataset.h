#pragma once

#include <string>
#include <vector>

#include "core/config/config.h"
#include "core/config/settings.h"
#include "core/data/sources/scan.h"

namespace calotype {

struct PictureSize {
  int64_t width = 0;
  int64_t height = 0;

  auto operator<=>(const PictureSize&) const = default;
};

struct DatasetReading {
  ReportProgress progress;
  bool thorough = false;  ///< decode even the files that an earlier scan found sound
};

/// The samples that a config names, held out ones included. Safe to read from several threads.
class Dataset {
 public:
  /// Reads and checks all of it. Throws InputError.
  explicit Dataset(const Settings& settings, const DatasetReading& reading = {});

  const DataConfig& config() const { return config_; }
  const SampleIndex& index() const { return scan_.index; }
  const ScanFindings& findings() const { return scan_.findings; }
  const std::vector<SourceOptions>& sources() const { return sources_; }
  /// Empty if it would lie inside the dataset.
  const fs::path& cache_folder() const { return cache_folder_; }

  int64_t size() const { return std::ssize(index().samples); }
  int64_t held_out_count() const;
  /// How many samples have reference pictures.
  int64_t referenced_count() const;
  const Sample& sample(int64_t at) const { return index().samples[at]; }
  std::string name(int64_t at) const { return index().name(sample(at)); }
  int64_t label(int64_t at) const { return std::max(0, sample(at).label); }

  /// 1 with `data.grey`, or if every source is a grey IDX file, else 3.
  int64_t channels() const;
  /// Whether every picture is in memory, with nothing to decode.
  bool is_in_memory() const;
  /// 1 for unlabelled data.
  int64_t class_count() const { return std::max<int64_t>(1, std::ssize(index().class_names)); }
  /// Empty where classes have only numbers.
  std::vector<std::string> class_names() const;
  /// If a model knows every class by name, takes over its numbering, so that removing a folder or fine-tuning
  /// on a few of them does not shift the labels.
  void follow_classes(const std::vector<std::string>& known);
  /// Changes whenever anything that training sees does.
  uint64_t fingerprint() const { return fingerprint_; }

 private:
  DataConfig config_;
  std::vector<SourceOptions> sources_;
  fs::path cache_folder_;
  Scan scan_;
  uint64_t fingerprint_ = 0;
};

}  // namespace calotype
