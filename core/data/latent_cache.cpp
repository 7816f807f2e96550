#include "core/data/latent_cache.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/data/shot_tensors.h"
#include "core/data/sources/parallel.h"
#include "core/encoders/hbq.h"
#include "core/nn/threads.h"

namespace calotype {
namespace {

constexpr const char* kLatentName = "latent";
constexpr const char* kBitsName = "bits";
constexpr const char* kBitsShapeName = "shape";
constexpr int kCachedCrops = 3;
constexpr int kMostDecodingThreads = 8;  // one encoder serves them all
constexpr int64_t kHitsThatEndRepairs = 256;
constexpr uint64_t kDiskBlock = 4096;

const fs::path& usable_cache_folder(const Dataset& dataset) {
  if (dataset.cache_folder().empty()) throw InputError(kCacheInsideDataset);
  return dataset.cache_folder();
}

/// A still's latent has one more axis in a family of clips, so the two are kept apart.
uint64_t encoder_fingerprint(Autoencoder& autoencoder, const DataConfig& config) {
  const uint64_t hash = hash_tensors(weights_of(autoencoder), hash_bytes(autoencoder.encoding_settings()));
  return config.frames ? hash_bytes("clips", hash) : hash;
}

}  // namespace

LatentCache::LatentCache(const Views& views, Autoencoder& autoencoder)
    : views_(views),
      autoencoder_(autoencoder),
      cache_(usable_cache_folder(views.dataset()),
             encoder_fingerprint(autoencoder, views.dataset().config())) {}

double LatentCache::cached_crop(double draw) {
  return std::floor(draw * kCachedCrops) / (kCachedCrops - 1);
}

std::vector<Shot> LatentCache::shots_of(View view) const {
  const DataConfig& config = views_.dataset().config();
  const bool augmented = !views_.dataset().sample(views_.sample_of(view)).held_out;
  if ((!augmented && view % views_.per_sample() != 0) || !views_.is_used(view)) return {};
  const int crops = augmented && config.crop == "random" ? kCachedCrops : 1;
  std::vector<Shot> shots;
  for (int crop = 0; crop < crops; ++crop) {
    const Shot shot = {view, cached_crop((crop + 0.5) / crops)};
    if (shots.empty() || shot_key(views_, shot) != shot_key(views_, {view, shots.back().crop})) {
      shots.push_back(shot);
      if (augmented && config.flip) shots.push_back({view, shot.crop, true});
    }
  }
  std::vector<Shot> wanted = wants_references_ ? with_references(shots) : shots;
  if (wants_openings_ && views_.frames(view) > 1) {
    for (const Shot& shot : shots) wanted.push_back(opening_shot(views_, shot));
  }
  return wanted;
}

std::vector<Shot> LatentCache::with_references(const std::vector<Shot>& pictures) const {
  std::vector<Shot> shots = pictures;
  std::set<uint64_t> keys;
  for (const Shot& picture : pictures) {
    for (const Shot& shot : reference_shots(views_, picture)) {
      if (shot_problem(views_, shot).empty() && keys.insert(shot_key(views_, shot)).second)
        shots.push_back(shot);
    }
  }
  return shots;
}

LatentCache::Needs LatentCache::needs() const {
  const int64_t cell = autoencoder_.compression() * autoencoder_.compression();
  Needs needs;
  for (View view = 0; view < views_.count(); ++view) {
    for (const Shot& shot : shots_of(view)) {
      ++needs.entries;
      if (cache_.has(key_of(shot))) continue;
      ++needs.missing;
      const int64_t frames = shot.reference < 0 ? views_.latent_frames(view) : 1;
      const uint64_t bytes = shot_framing(views_, shot).target.area() / cell * frames *
                             autoencoder_.latent_channels() * (rounds_ > 0 ? rounds_ : 32) / 8;
      needs.missing_bytes += (bytes / kDiskBlock + 1) * kDiskBlock;
    }
  }
  return needs;
}

void LatentCache::fill(const ReportProgress& progress, Piece share) {
  const Needs before = needs();
  if (const uint64_t free = free_disk_bytes(folder()); before.missing_bytes > free) {
    throw InputError(cat("The cache of latents needs ",
                         format_bytes(static_cast<double>(before.missing_bytes)), " in ", folder().string(),
                         ", where ", format_bytes(static_cast<double>(free)),
                         " is free. Make room, or set data.cache to a folder on a larger disk."));
  }
  std::atomic<int64_t> done = before.entries - before.missing;
  const auto fill_view = [&](size_t view, const std::stop_token& stop) {
    if (static_cast<int64_t>(view) % share.count != share.index) return;
    for (const Shot& shot : shots_of(view)) {
      const uint64_t key = key_of(shot);
      if (stop.stop_requested() || cache_.has(key)) continue;
      try {
        cache_.write(key, encode(shot));
      } catch (const UnusableFile&) {
        return;  // it is reported when training comes to it
      }
      done += share.count;
    }
  };
  if (before.missing > 0) {
    parallel_for(
        views_.count(), std::min(usable_cores(), kMostDecodingThreads), fill_view, [&](size_t views_done) {
          const int64_t shown =
              views_done == views_.count() ? before.entries : std::min(done.load(), before.entries - 1);
          if (progress) progress({"Encoding pictures", shown, before.entries});
        });
  }
  const std::scoped_lock lock(encoder_mutex_);
  autoencoder_.unload_encoder();
}

uint64_t LatentCache::key_of(const Shot& shot) const {
  return rounds_ > 0 ? hash_number(rounds_, shot_key(views_, shot)) : shot_key(views_, shot);
}

// One shot at a time, so that a latent does not depend on its neighbours in a batch.
TensorMap LatentCache::encode(const Shot& shot) {
  const Tensor levels = shot_levels(views_, shot, autoencoder_.image_channels());
  const std::scoped_lock lock(encoder_mutex_);
  hits_in_a_row_ = 0;
  work_with_team();
  const Tensor latent = shot_latent(views_, shot, levels, autoencoder_);
  if (rounds_ == 0) return {{kLatentName, latent}};
  const Tensor bits = Hbq{rounds_, Hbq::Digits::Bit}.digits_of(latent.unsqueeze(0));
  return {{kBitsName, pack_bits(bits)}, {kBitsShapeName, at::tensor(bits.sizes())}};
}

Tensor LatentCache::latent_in(const TensorMap& entry) const {
  if (rounds_ == 0) return entry.at(kLatentName);
  const Tensor& sizes = entry.at(kBitsShapeName);
  const Shape shape(sizes.const_data_ptr<int64_t>(), sizes.const_data_ptr<int64_t>() + sizes.numel());
  return Hbq{rounds_, Hbq::Digits::Bit}.latents_of(unpack_bits(entry.at(kBitsName), shape))[0];
}

Tensor LatentCache::latent(const Shot& shot) {
  const uint64_t key = key_of(shot);
  if (const auto features = cache_.read(key)) {
    if (++hits_in_a_row_ == kHitsThatEndRepairs) {
      const std::scoped_lock lock(encoder_mutex_);
      autoencoder_.unload_encoder();
    }
    return latent_in(*features);
  }
  const TensorMap entry = encode(shot);
  try {
    cache_.write(key, entry);
  } catch (const IoError&) {
    return latent_in(entry);  // a full cache slows the run down, but need not end it
  }
  return latent_in(entry);
}

}  // namespace calotype
