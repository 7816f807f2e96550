#include "core/data/examples.h"

#include <set>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/captions.h"
#include "core/data/shot_tensors.h"

namespace calotype {

ExampleMaker::ExampleMaker(const Views& views, Autoencoder& autoencoder, int64_t pixels_per_token,
                           int64_t seed)
    : views_(views),
      config_(views.dataset().config()),
      autoencoder_(autoencoder),
      pixels_per_token_(pixels_per_token),
      seed_(seed) {
  const std::vector<NamedParameter> weights = autoencoder.parameters();
  if (!weights.empty() && weights.front().parameter->value.defined())
    cache_ = std::make_unique<LatentCache>(views, autoencoder);
}

void ExampleMaker::want_references(bool wanted) {
  wants_references_ = wanted;
  if (cache_) cache_->want_references(wanted);
}

void ExampleMaker::want_openings(bool wanted) {
  wants_openings_ = wanted;
  if (cache_) cache_->want_openings(wanted);
}

void ExampleMaker::want_levels_only() {
  wants_levels_only_ = true;
  cache_.reset();
}

std::vector<std::string> ExampleMaker::captions() const {
  const Dataset& dataset = views_.dataset();
  std::set<std::string> found;
  for (const Sample& sample : dataset.index().samples) {
    const std::vector<std::string> whole = whole_captions(dataset, sample);
    if (sample.held_out) found.insert(whole.front());
    if (sample.held_out || config_.caption_dropout >= 1) continue;
    found.insert(whole.begin(), whole.end());
    for (size_t at = 0; at < whole.size() && config_.short_caption_share > 0; ++at)
      std::ranges::move(shortened_captions(dataset, sample, at), std::inserter(found, found.end()));
  }
  found.erase("");
  return {found.begin(), found.end()};
}

Shot ExampleMaker::draw_shot(View view, int64_t step, int64_t position) const {
  Shot shot = {view};
  shot.mirrored = config_.flip && RandomStream(seed_, "flip", step, position).below(2) == 1;
  if (config_.crop == "random") {
    const double draw = RandomStream(seed_, "crop", step, position).uniform();
    shot.crop = cache_ ? LatentCache::cached_crop(draw) : draw;
  }
  return shot;
}

std::string ExampleMaker::draw_caption(const Sample& sample, std::optional<int64_t> step,
                                       int64_t position) const {
  const std::vector<std::string> lines = whole_captions(views_.dataset(), sample);
  if (!step) return lines.front();
  RandomStream random(seed_, "caption", *step, position);
  if (random.uniform() < config_.caption_dropout) return "";
  const size_t alternative = random.below(lines.size());
  if (random.uniform() >= config_.short_caption_share) return lines[alternative];
  const std::vector<std::string> shortened = shortened_captions(views_.dataset(), sample, alternative);
  return shortened[random.below(shortened.size())];
}

Example ExampleMaker::make(const Shot& shot) const {
  const Dataset& dataset = views_.dataset();
  const int64_t sample = views_.sample_of(shot.view);
  Example example = {.name = dataset.name(sample), .label = dataset.label(sample)};
  if (has_mask(dataset, dataset.sample(sample))) {
    if (const auto mask = render_shot(views_, shot, 1).mask)
      example.mask = at::avg_pool2d(to_tensor(*mask).to(at::kFloat) / 255, autoencoder_.compression())[0];
  }
  if (pixels_per_token_ > 0)
    example.pixels = to_tensor(render_shot_at(views_, shot, static_cast<int>(pixels_per_token_)));
  if (wants_levels_only_) {
    example.levels = shot_levels(views_, shot, autoencoder_.image_channels());
    return example;
  }
  example.latent = latent(shot);
  if (wants_openings_) example.opening = latent(opening_shot(views_, shot));
  if (wants_references_) {
    for (const Shot& reference : reference_shots(views_, shot))
      example.references.push_back(latent(reference));
  }
  return example;
}

Tensor ExampleMaker::latent(const Shot& shot) const {
  if (cache_) return cache_->latent(shot);
  return shot_latent(views_, shot, shot_levels(views_, shot, autoencoder_.image_channels()), autoencoder_);
}

Batch ExampleMaker::make_batch(std::span<const View> views, std::optional<int64_t> step,
                               int64_t first_position, std::vector<LostFile>& lost) const {
  const at::NoGradGuard no_gradients;
  // For a small picture, autograd's note of each view takes longer than the work.
  const at::AutoDispatchBelowADInplaceOrView no_notes;
  Batch batch = {.first_position = first_position};
  for (const View view : views) {
    const int64_t position = first_position + std::ssize(batch.examples);
    const int64_t sample = views_.sample_of(view);
    try {
      Example example = make(step ? draw_shot(view, *step, position) : Shot{view});
      example.caption = draw_caption(views_.dataset().sample(sample), step, position);
      batch.examples.push_back(std::move(example));
    } catch (const UnusableFile& error) {
      lost.push_back({sample, error.what()});
    }
  }
  return batch;
}

Batch ExampleMaker::stand_in() const {
  const int64_t side = views_.unit() / autoencoder_.compression();
  Example blank;
  if (wants_levels_only_) {
    blank.levels = at::zeros({autoencoder_.image_channels(), 1, views_.unit(), views_.unit()}, at::kByte);
  } else {
    blank.latent = at::zeros({autoencoder_.latent_channels(), side, side});
    if (config_.frames) blank.latent = blank.latent.unsqueeze(1);
    if (wants_openings_) blank.opening = at::zeros_like(blank.latent);
  }
  if (pixels_per_token_ > 0) blank.pixels = at::zeros({3, pixels_per_token_, pixels_per_token_}, at::kByte);
  return {.examples = {blank}, .is_stand_in = true};
}

}  // namespace calotype
