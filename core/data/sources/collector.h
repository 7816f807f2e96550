#pragma once

#include <string>
#include <vector>

#include "core/data/sources/inspector.h"
#include "core/data/sources/labels.h"
#include "core/data/sources/sample_index.h"
#include "core/data/sources/scan_options.h"

namespace calotype {

struct Scan {
  SampleIndex index;
  ScanFindings findings;
};

/// A file that a source proposes as a sample. Paths are relative to its store, or absolute.
struct Candidate {
  uint32_t store = 0;
  std::string name;
  uint64_t offset = 0;  ///< in an archive, like the next two
  uint32_t length = 0;
  uint32_t member = 0;
  std::string caption_file;
  std::string caption;            ///< used if there is no caption file, or it is empty
  bool has_alternatives = false;  ///< the lines of `caption` are, whatever `data.caption_lines` says
  std::string short_caption;
  std::string caption_suffix;
  TimeRange range;  ///< of a clip
  std::string mask_file;
  std::vector<std::string> reference_files;
  Label label;
  double repeats = 1;
  bool held_out = false;
};

/// Takes what one source proposes, examines it on several threads, and files it under samples or skipped, in
/// the order proposed. It holds a few thousand candidates at a time.
class Collector {
 public:
  /// A survey of classes only enters the labels in the book, and opens no picture.
  enum class Task { Collect, SurveyClasses };

  Collector(int source, const ScanOptions& options, Scan& scan, LabelBook& labels, Task task = Task::Collect);

  const ScanOptions& options() const { return options_; }
  const SourceOptions& source() const { return options_.sources[source_]; }
  ScanFindings& findings() { return scan_.findings; }

  uint32_t add_store(Store store);
  void add(Candidate candidate);
  /// For a picture that is already in memory and so needs no examining.
  void add_decoded(const Candidate& candidate, const MediaFacts& media);
  /// Makes a class known, though data.max_samples may leave it without a sample.
  void add_class(const Label& label) { labels_.enter(label); }
  void skip(const std::string& file, const std::string& reason);
  void recognise(const std::string& kind) { findings().kinds[source_].insert(kind); }
  /// Whether `data.max_samples` is reached, so that the source can stop.
  bool full() const;
  /// Whether some candidate was passed over for its class.
  bool left_some_out() const { return left_some_out_; }
  /// Reports progress, which is also the user's chance to stop.
  void pulse(size_t pending_done = 0) const;

  /// Examines what is pending. `finished` is false when the scan is being abandoned.
  void close(bool finished);

 private:
  struct Examined;

  bool admits(const Candidate& candidate);
  MediaFacts inspect_still(const fs::path& path, const std::stop_token& stop);
  Examined examine(const Candidate& candidate, const std::stop_token& stop);
  void file_sample(const Candidate& candidate, const MediaFacts& media, const Examined& examined);
  void flush();

  int source_;
  const ScanOptions& options_;
  Scan& scan_;
  LabelBook& labels_;
  Task task_;
  bool left_some_out_ = false;
  Inspector inspector_;
  std::vector<Candidate> pending_;
};

}  // namespace calotype
