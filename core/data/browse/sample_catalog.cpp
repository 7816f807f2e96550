#include "core/data/browse/sample_catalog.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/browse/thumbnails.h"
#include "core/data/captions.h"

namespace calotype {
namespace {

Json score_figure(std::optional<double> score) {
  return score ? Json(std::round(*score * 1e4) / 1e4) : Json();
}

CaptionLines line_rule(const DataConfig& config) {
  if (config.caption_lines == "first") return CaptionLines::First;
  return config.caption_lines == "join" ? CaptionLines::Join : CaptionLines::Random;
}

}  // namespace

std::string bucket_name(const ViewShape& shape) {
  const std::string size = std::to_string(shape.size.width) + "x" + std::to_string(shape.size.height);
  return shape.frames > 1 ? size + "x" + std::to_string(shape.frames) : size;
}

SampleCatalog::SampleCatalog(const Views& views) : views_(views), dataset_(views.dataset()) {
  const std::map<ViewShape, int64_t> shapes = views.shapes();
  buckets_.assign(shapes.begin(), shapes.end());
  std::ranges::stable_sort(buckets_, {}, [](const auto& bucket) {
    return static_cast<double>(bucket.first.size.width) / bucket.first.size.height;
  });
  std::map<ViewShape, int32_t> places;
  for (const auto& [shape, count] : buckets_) places.emplace(shape, places.size());
  bucket_of_view_.reserve(views.count());
  for (View view = 0; view < views.count(); ++view)
    bucket_of_view_.push_back(views.is_used(view) ? places.at(views.shape(view)) : kUnused);
}

Json SampleCatalog::buckets() const {
  Json listed = Json::array();
  for (const auto& [shape, count] : buckets_) {
    listed.push_back({{"name", bucket_name(shape)},
                      {"width", shape.size.width},
                      {"height", shape.size.height},
                      {"frames", shape.frames},
                      {"samples", count}});
  }
  return listed;
}

void SampleCatalog::rank_by(std::optional<LossLedger> ledger, std::optional<CaptionCheck> check) {
  ledger_ = std::move(ledger);
  check_ = std::move(check);
}

void SampleCatalog::set_caption(int64_t sample, const std::string& text) {
  std::string caption = tidy_caption(text, line_rule(dataset_.config())).text;
  const int source = dataset_.index().stores[dataset_.sample(sample).store].source;
  const bool class_stands_in =
      dataset_.config().class_captions || dataset_.findings().kinds[source].contains("kohya folders");
  if (caption.empty() && class_stands_in && class_of(sample) != kUnlabelledClass) caption = class_of(sample);
  edited_captions_[sample] = caption;
  if (!searchable_.empty()) searchable_[sample] = searchable_text(sample);
}

std::string SampleCatalog::own_caption(int64_t sample) const {
  const auto edited = edited_captions_.find(sample);
  if (edited != edited_captions_.end()) return edited->second;
  return std::string(dataset_.index().caption(dataset_.sample(sample)));
}

std::string SampleCatalog::class_of(int64_t sample) const {
  const int32_t label = dataset_.sample(sample).label;
  return label < 0 ? "" : dataset_.index().class_names.at(label);
}

std::string SampleCatalog::searchable_text(int64_t sample) const {
  // Apart, since a name that is not UTF-8 cannot be folded.
  return fold_name(dataset_.name(sample)) + "\n" + fold_name(own_caption(sample) + "\n" + class_of(sample));
}

bool SampleCatalog::is_among(int64_t sample, const std::string& only) const {
  const Sample& facts = dataset_.sample(sample);
  if (only == "training") return !facts.held_out;
  if (only == "validation") return facts.held_out;
  if (only == "masked") return has_mask(dataset_, facts);
  return only != "uncaptioned" || own_caption(sample).empty();
}

std::optional<View> SampleCatalog::view_in(int64_t sample, std::optional<int32_t> bucket) const {
  const auto first = static_cast<View>(sample * views_.per_sample());
  for (View view = first; view < first + views_.per_sample(); ++view) {
    if (bucket ? bucket_of_view_[view] == *bucket : bucket_of_view_[view] != kUnused) return view;
  }
  return bucket ? std::nullopt : std::optional(first);
}

std::optional<double> SampleCatalog::score(int64_t sample, const std::string& sort) const {
  const uint64_t id = dataset_.index().id(dataset_.sample(sample));
  if (sort == "mismatch")
    return check_ && check_->mismatches.contains(id) ? std::optional(check_->mismatches.at(id))
                                                     : std::nullopt;
  if (!named_losses_.empty()) {
    const auto named = named_losses_.find(dataset_.name(sample));
    return named != named_losses_.end() ? std::optional(named->second) : std::nullopt;
  }
  const std::optional<SampleLoss> loss = ledger_ ? ledger_->find(id) : std::nullopt;
  return loss ? std::optional(loss->relative) : std::nullopt;
}

std::vector<View> SampleCatalog::select(const SampleQuery& query) {
  std::optional<int32_t> bucket;
  if (!query.bucket.empty()) {
    std::vector<std::string> names;
    names.reserve(buckets_.size());
    for (const auto& [shape, count] : buckets_) names.push_back(bucket_name(shape));
    bucket = std::ranges::find(names, query.bucket) - names.begin();
    if (*bucket == std::ssize(names))
      throw InputError(
          cat("there is no bucket ", printable(query.bucket), ". Choose among ", join_some(names, 12), "."));
  }
  std::vector<std::string> words = split(fold_name(query.search), ' ');
  std::erase(words, "");
  for (auto sample = std::ssize(searchable_); sample < dataset_.size() && !words.empty(); ++sample)
    searchable_.push_back(searchable_text(sample));

  const bool is_ranked = query.sort == "loss" || query.sort == "mismatch";
  std::vector<std::pair<double, View>> chosen;
  for (int64_t sample = 0; sample < dataset_.size(); ++sample) {
    const auto has = [&](const std::string& word) {
      return searchable_[sample].find(word) != std::string::npos;
    };
    const std::optional<View> view = view_in(sample, bucket);
    if (!view || !is_among(sample, query.only) || !std::ranges::all_of(words, has)) continue;
    const std::optional<double> value = is_ranked ? score(sample, query.sort) : std::nullopt;
    chosen.emplace_back(value ? -*value : std::numeric_limits<double>::infinity(), *view);
  }
  if (is_ranked) std::sort(chosen.begin(), chosen.end());
  std::vector<View> views;
  views.reserve(chosen.size());
  for (const auto& [place, view] : chosen) views.push_back(view);
  return views;
}

Json SampleCatalog::describe(View view) const {
  const int64_t sample = views_.sample_of(view);
  const Sample& facts = dataset_.sample(sample);
  const SampleIndex& index = dataset_.index();
  const std::vector<std::string> captions =
      completed_captions(split(own_caption(sample), '\n'), dataset_, facts);
  const Window crop = crop_in_original(views_, view);
  const std::optional<SampleLoss> loss = ledger_ ? ledger_->find(index.id(facts)) : std::nullopt;
  Json record = {
      {"id", view},
      {"name", dataset_.name(sample)},
      {"source", index.stores[facts.store].source},
      {"caption", join(captions, "\n")},
      {"class", class_of(sample)},
      {"width", facts.media.size.width},
      {"height", facts.media.size.height},
      {"crop",
       {{"left", crop.left}, {"top", crop.top}, {"width", crop.size.width}, {"height", crop.size.height}}},
      {"bucket", bucket_name(views_.shape(view))},
      {"frames", views_.frames(view)},
      {"masked", has_mask(dataset_, facts)},
      {"split", bucket_of_view_[view] == kUnused ? "left out"
                : facts.held_out                 ? "validation"
                                                 : "training"},
      {"repeats", facts.repeats},
      {"relative_loss", score_figure(score(sample, "loss"))},
      {"uses", loss ? loss->uses : 0},
      {"mismatch", score_figure(score(sample, "mismatch"))}};
  if (facts.media.frames > 1) record["part"] = {facts.media.frame + 1, facts.media.frames};
  return record;
}

}  // namespace calotype
