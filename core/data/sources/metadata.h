#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/data/sources/collector.h"
#include "core/data/sources/table.h"

namespace calotype {

/// Gives a candidate what its row says. `folder` is the table's, relative to the dataset, with its slash.
void apply_row(const TableRow& row, const std::string& folder, Candidate& candidate);

/// A `metadata.jsonl` or `.csv`, which speaks for the files in its folder and below.
class Metadata {
 public:
  /// `folder` is relative to `root`, with its slash. Rows that lead out of it are reported as skipped.
  Metadata(const fs::path& root, std::string folder, const std::string& file, Collector& collector);

  /// The table's path, relative to the dataset.
  const std::string& name() const { return name_; }
  /// Fills in what the table says of candidate.name; false if it is not listed.
  bool describe(Candidate& candidate);
  /// Whether some row names this file as its mask or a reference.
  bool is_companion(const std::string& name) const;
  /// Reports the rows whose files were never met.
  void report_missing(Collector& collector) const;

 private:
  struct Entry {
    TableRow row;
    bool met = false;
  };

  std::string folder_;
  std::string name_;
  std::vector<Entry> entries_;
  std::unordered_multimap<std::string, size_t> by_folded_name_;
  std::unordered_set<std::string> companions_;
};

}  // namespace calotype
