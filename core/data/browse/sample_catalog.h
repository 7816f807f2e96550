#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/data/views.h"
#include "core/run/caption_check.h"
#include "core/run/loss_ledger.h"

namespace calotype {

struct SampleQuery {
  std::string search;  ///< words that must all be in the name, the caption or the class, in any case
  std::string bucket;  ///< see bucket_name
  std::string only;    ///< training, validation, masked or uncaptioned
  std::string sort;    ///< loss or mismatch, the highest first; else the dataset's order
};

/// "512x768", or for a clip "512x768x17".
std::string bucket_name(const ViewShape& shape);

/// What is known of each sample without opening its picture.
class SampleCatalog {
 public:
  explicit SampleCatalog(const Views& views);

  /// A view of each sample that matches: that of the bucket asked for, or else its first.
  std::vector<View> select(const SampleQuery& query);
  Json describe(View view) const;
  Json buckets() const;

  void rank_by(std::optional<LossLedger> ledger, std::optional<CaptionCheck> check);
  /// For a mirror, which has no ledger, but only the names of a `ranking` event.
  void rank_by_names(std::map<std::string, double> losses) { named_losses_ = std::move(losses); }
  /// `text` is what its caption file now holds.
  void set_caption(int64_t sample, const std::string& text);

 private:
  static constexpr int32_t kUnused = -1;

  /// Without the trigger word and the suffix.
  std::string own_caption(int64_t sample) const;
  std::string class_of(int64_t sample) const;
  std::string searchable_text(int64_t sample) const;
  bool is_among(int64_t sample, const std::string& only) const;
  std::optional<View> view_in(int64_t sample, std::optional<int32_t> bucket) const;
  std::optional<double> score(int64_t sample, const std::string& sort) const;

  const Views& views_;
  const Dataset& dataset_;
  std::vector<std::pair<ViewShape, int64_t>> buckets_;  ///< with their counts, from tall to wide
  std::vector<int32_t> bucket_of_view_;
  std::vector<std::string> searchable_;  ///< made for the first search
  std::map<int64_t, std::string> edited_captions_;
  std::optional<LossLedger> ledger_;
  std::optional<CaptionCheck> check_;
  std::map<std::string, double> named_losses_;
};

}  // namespace calotype
