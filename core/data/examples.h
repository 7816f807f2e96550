#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/data/batch.h"
#include "core/data/latent_cache.h"

namespace calotype {

/// A file that could be read when the run started, and cannot now.
struct LostFile {
  int64_t sample = 0;
  std::string reason;
};

/// Turns views into examples. Safe to call from several threads.
class ExampleMaker {
 public:
  /// An autoencoder whose weights are loaded gets a cache. Above 0, `pixels_per_token` asks for
  /// Example::pixels.
  ExampleMaker(const Views& views, Autoencoder& autoencoder, int64_t pixels_per_token, int64_t seed);

  const Views& views() const { return views_; }
  /// Null for an autoencoder without weights, and after want_levels_only.
  LatentCache* cache() const { return cache_.get(); }

  /// Asks for Example::references. Call it before the cache is filled and any batch is made.
  void want_references(bool wanted);
  /// Asks for Example::opening, in a family of clips. Likewise.
  void want_openings(bool wanted);
  /// Asks for Example::levels and no latents, for an autoencoder that is being trained. Likewise.
  void want_levels_only();
  /// Every distinct caption but the empty one that training or validation can draw, sorted.
  std::vector<std::string> captions() const;

  /// Any augmentation depends only on the seed, the step and the position in it. Without a step there is
  /// none, as validation wants. Files that have gone bad are left out and added to `lost`, so the batch may
  /// be empty.
  Batch make_batch(std::span<const View> views, std::optional<int64_t> step, int64_t first_position,
                   std::vector<LostFile>& lost) const;
  /// One blank token.
  Batch stand_in() const;

 private:
  Shot draw_shot(View view, int64_t step, int64_t position) const;
  std::string draw_caption(const Sample& sample, std::optional<int64_t> step, int64_t position) const;
  Example make(const Shot& shot) const;
  Tensor latent(const Shot& shot) const;

  const Views& views_;
  const DataConfig& config_;
  const Autoencoder& autoencoder_;
  std::unique_ptr<LatentCache> cache_;
  int64_t pixels_per_token_;
  int64_t seed_;
  bool wants_references_ = false;
  bool wants_openings_ = false;
  bool wants_levels_only_ = false;
};

}  // namespace calotype
