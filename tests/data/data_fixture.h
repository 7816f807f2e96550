#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/data/loader.h"
#include "core/encoders/pixel_autoencoder.h"
#include "core/families/catalog.h"
#include "tests/media/pictures.h"
#include "tests/support/workspace.h"

namespace calotype::test {

using Overrides = std::vector<std::string>;

/// Debian's tuxpaint-stamps-default.
inline const fs::path kStamps = "/usr/share/tuxpaint/stamps";

/// The data layer as a job puts it together.
struct Pipeline {
  Pipeline(Settings given, Autoencoder& autoencoder, int64_t pixels_per_token)
      : settings(std::move(given)),
        dataset(settings),
        views(dataset, autoencoder.compression(), settings),
        plan(views, settings),
        maker(views, autoencoder, pixels_per_token, settings.get("train.seed")) {}

  /// Every example of the first steps.
  std::vector<Example> examples(int steps) const {
    Loader loader(plan, maker, {}, 1);
    std::vector<Example> all;
    for (int step = 0; step < steps; ++step) {
      for (const Batch& batch : loader.next().batches)
        std::ranges::copy(batch.examples, std::back_inserter(all));
    }
    return all;
  }

  Settings settings;
  Dataset dataset;
  Views views;
  BatchPlan plan;
  ExampleMaker maker;
};

class DataFixture : public testing::Test {
 protected:
  fs::path write(const std::string& name, std::string_view bytes) const {
    return workspace.write("data/" + name, bytes);
  }

  /// `<prefix>0.png`..., all different and, unless a size is given, of assorted shapes.
  void add_pictures(const std::string& prefix, int count, std::optional<Size> size = {}) {
    for (int at = 0; at < count; ++at, ++pictures_made) {
      const auto [width, height] = size.value_or(Size{8 + at * 7 % 40, 8 + at * 11 % 40});
      write(cat(prefix, at, ".png"), png_of(gradient(width, height, pictures_made)));
    }
  }

  Pipeline open(const Overrides& overrides = {}) { return open(overrides, pixels, pixels.compression()); }
  Pipeline open(const Overrides& overrides, Autoencoder& autoencoder, int64_t pixels_per_token = 0) const {
    return {load_config(config, overrides, family_catalog()), autoencoder, pixels_per_token};
  }

  Workspace workspace;
  fs::path root = workspace / "data";
  fs::path config = workspace.write("config.yaml",
                                    "model: {family: nit, depth: 1, width: 32, heads: 2}\n"
                                    "data: {path: data, resolution: 32, batch_size: 4}\n"
                                    "train: {threads: 1, precision: fp32}\n"
                                    "preview: {every: 0}\n");
  PixelAutoencoder pixels{3, 4};
  int pictures_made = 0;
};

}  // namespace calotype::test
