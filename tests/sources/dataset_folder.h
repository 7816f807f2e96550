#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>

#include "core/data/sources/scan.h"
#include "tests/media/pictures.h"
#include "tests/support/workspace.h"

namespace calotype::test {

using ByName = std::map<std::string, std::string>;

/// A dataset to fill and scan.
class DatasetFolder : public testing::Test {
 protected:
  fs::path write(const std::string& name, std::string_view bytes) const {
    return workspace.write("data/" + name, bytes);
  }
  /// No two are alike.
  void add_pictures(const std::vector<std::string>& names) {
    for (const std::string& name : names) write(name, png_of(gradient(12, 8, pictures_made++)));
  }

  Scan scan() const { return scan_sources(options); }
  std::string refusal() const {
    return refusal_of([&] { scan(); });
  }

  template <class Describe>
  ByName each(const Describe& describe) const {
    const SampleIndex index = scan().index;
    ByName found;
    for (const Sample& sample : index.samples) found[index.name(sample)] = describe(index, sample);
    return found;
  }
  ByName captions() const {
    return each([](const SampleIndex& index, const Sample& sample) { return index.caption(sample); });
  }
  ByName classes() const {
    return each([](const SampleIndex& index, const Sample& sample) {
      return sample.label < 0 ? "" : index.class_names.at(sample.label);
    });
  }
  ByName skipped() const {
    ByName found;
    for (const SkippedFile& file : scan().findings.skipped) found[file.file] = file.reason;
    return found;
  }

  Workspace workspace;
  fs::path root = workspace / "data";
  ScanOptions options = {.sources = {{root}}, .cache_folder = workspace / "scan-cache", .threads = 2};
  int pictures_made = 0;
};

}  // namespace calotype::test
