#pragma once

#include <atomic>
#include <mutex>

#include "core/data/shots.h"
#include "core/encoders/autoencoder.h"
#include "core/encoders/feature_cache.h"

namespace calotype {

/// The latent of every shot that training can draw, encoded once.
class LatentCache {
 public:
  struct Needs {
    int64_t entries = 0;
    int64_t missing = 0;
    uint64_t missing_bytes = 0;
  };

  /// Throws InputError if the cache has no place outside the dataset.
  LatentCache(const Views& views, Autoencoder& autoencoder);

  /// Random crops are limited to the start, the middle and the end. `draw` is uniform in [0, 1).
  static double cached_crop(double draw);

  /// Whether needs and fill cover the references, and the openings, too.
  void want_references(bool wanted) { wants_references_ = wanted; }
  void want_openings(bool wanted) { wants_openings_ = wanted; }
  /// Above 0, latents are rounded by Hbq in so many rounds, and kept as bits.
  void want_rounds(int64_t rounds) { rounds_ = rounds; }

  const fs::path& folder() const { return cache_.folder(); }
  Needs needs() const;
  /// Encodes what is missing, then frees the encoder's weights. If `progress` throws, the work so far is
  /// kept. Processes that share the cache each take their `share` of the views.
  void fill(const ReportProgress& progress, Piece share = {});

  /// As shot_latent. An entry that is missing or damaged is made again. Thread-safe. Throws UnusableFile.
  Tensor latent(const Shot& shot);

 private:
  std::vector<Shot> shots_of(View view) const;
  std::vector<Shot> with_references(const std::vector<Shot>& pictures) const;
  uint64_t key_of(const Shot& shot) const;
  /// A shot's entry, and the latent that an entry holds.
  TensorMap encode(const Shot& shot);
  Tensor latent_in(const TensorMap& entry) const;

  const Views& views_;
  Autoencoder& autoencoder_;
  FeatureCache cache_;
  bool wants_references_ = false;
  bool wants_openings_ = false;
  int64_t rounds_ = 0;

  std::mutex encoder_mutex_;
  std::atomic<int64_t> hits_in_a_row_ =
      0;  ///< the encoder comes back for repairs, and leaves when they seem over
};

}  // namespace calotype
