#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/files.h"

namespace calotype {

/// In a run folder, and in a checkpoint's `state`.
inline constexpr const char* kLossLedgerFile = "sample_losses.bin";
/// Samples that are first seen after so many others are not recorded.
inline constexpr size_t kMostRecordedSamples = 2'000'000;

struct SampleLoss {
  uint64_t id = 0;      ///< SampleIndex::id
  double relative = 0;  ///< in standard deviations above the usual
  int64_t uses = 0;
};

/// How each sample's losses compare with what was usual at their noise level, at that time of training.
class LossLedger {
 public:
  /// Unset if there is no such file. Throws InputError if it is damaged.
  static std::optional<LossLedger> read(const fs::path& file);
  /// The last step in such a file, from its first bytes alone.
  static std::optional<int64_t> step_in(const fs::path& file);
  std::string bytes() const;

  /// `level` runs from 0 (clean) to 1 (pure noise).
  void add(int64_t step, uint64_t id, double level, double loss);

  int64_t step() const { return head_.step; }
  bool is_empty() const { return entries_.empty(); }
  std::optional<SampleLoss> find(uint64_t id) const;
  /// The highest first.
  std::vector<SampleLoss> highest(size_t count) const;

 private:
  /// Of about the last kMemory values.
  struct Usual {
    double count = 0;
    double mean = 0;
    double variance = 0;

    void add(double value, double weight);
  };
  struct Head {
    std::array<char, 8> mark = {'C', 'A', 'L', 'O', 'S', 'S', '0', '1'};
    int64_t step = 0;
    std::array<Usual, 21> levels;  ///< the losses at 0, 0.05... 1
    Usual drift;                   ///< the scores of all levels, whose means lag while the loss falls
  };
  struct Entry {
    uint64_t id = 0;
    double sum = 0;
    double weight = 0;
    int64_t uses = 0;

    SampleLoss loss() const;
  };

  Head head_;
  std::unordered_map<uint64_t, Entry> entries_;
};

}  // namespace calotype
