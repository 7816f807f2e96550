#pragma once

#include <memory>

#include "core/data/browse/caption_files.h"
#include "core/data/browse/model_input.h"
#include "core/data/browse/sample_catalog.h"

namespace calotype {

/// Null if the run has none.
Json last_ranking_event(const RunFolder& run);

/// Answers the questions of `calotype data` (docs/data-page.md) about one dataset, which is read once.
class DataBrowser {
 public:
  /// With a run, its samples are ranked.
  DataBrowser(std::unique_ptr<Dataset> dataset, const Settings& settings, const ModelInput& input,
              std::optional<RunFolder> run);

  Json summary() const;
  /// A request of `--serve`. Throws InputError if it cannot be answered.
  Json answer(const Json& request);

  SampleCatalog& catalog() { return catalog_; }
  /// Writes ID.png and any ID.mask.png, and returns for each view its record with their names.
  Json write_thumbnails(const std::vector<View>& views, int side, const fs::path& folder) const;
  /// Writes `text`, if it is given, and returns what the caption's file holds.
  Json caption(const std::string& name, std::optional<int> source, const std::optional<std::string>& text,
               const std::optional<std::string>& version);

 private:
  using KeepPicture = std::function<std::string(const std::string& name, const std::string& bytes)>;

  void read_ranking();
  View view_named(const Json& id) const;
  int64_t sample_named(const std::string& name, std::optional<int> source) const;
  Json with_thumbnails(const std::vector<View>& views, int side, const KeepPicture& keep) const;
  Json detail(View view, int side);

  std::unique_ptr<Dataset> dataset_;
  ModelInput input_;
  std::optional<RunFolder> run_;
  Views views_;
  SampleCatalog catalog_;
  CaptionFiles captions_;
  Json ranking_;
};

}  // namespace calotype
