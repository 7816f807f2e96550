#include "core/base/paths.h"
#include "core/encoders/dc_ae.h"
#include "tests/data/data_fixture.h"

namespace calotype::test {
namespace {

class Caches : public DataFixture {
 protected:
  Caches() { add_pictures("", 3, Size{48, 32}); }

  Pipeline open_cached(Overrides overrides = {}, int64_t pixels_per_token = 0) const {
    overrides.insert(overrides.begin(), "data.layout=square");
    return open(overrides, *autoencoder, pixels_per_token);
  }
  int64_t missing(const Overrides& overrides = {}) const {
    return open_cached(overrides).maker.cache()->needs().missing;
  }
  bool encoder_is_loaded() const { return autoencoder->parameters().front().parameter->value.defined(); }
  static std::vector<fs::path> entries() {
    std::vector<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(user_cache_folder() / "features")) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
    return files;
  }
  static std::shared_ptr<DcAe> load(const fs::path& folder = source_path("tests/reference/nit/model/vae")) {
    return DcAe::load(folder, {});
  }
  /// Fills the cache, and brings a fresh autoencoder as a later run would.
  void fill() {
    open_cached().maker.cache()->fill({});
    autoencoder = load();
  }

  std::shared_ptr<DcAe> autoencoder = load();
};

TEST_F(Caches, CachedLatentsAreThoseOfThePixelsAndTheEncoderLeaves) {
  const Pipeline data = open_cached({"data.flip=true", "data.crop=random"}, autoencoder->compression());
  data.maker.cache()->fill({});
  EXPECT_EQ(entries().size(), 3 * 3 * 2);
  const std::vector<Example> examples = data.examples(8);
  EXPECT_FALSE(encoder_is_loaded());
  for (const Example& example : examples) {
    EXPECT_TRUE(example.latent.allclose(autoencoder->encode(to_signed_unit(example.pixels).unsqueeze(0))[0],
                                        0, 1e-5));
  }
}

TEST_F(Caches, PicturesAreNotReadOnceEncoded) {
  const Pipeline data = open_cached();
  data.maker.cache()->fill({});
  fs::remove_all(root);
  EXPECT_EQ(data.examples(1).size(), 3);
}

TEST_F(Caches, TheKeyIsContentPreparationAndEncoder) {
  EXPECT_EQ(missing(), 3);
  fill();
  fs::rename(root / "0.png", root / "renamed.png");
  write("1.txt", "a new caption");
  EXPECT_EQ(missing(), 0);
  EXPECT_EQ(missing({"data.flip=true"}), 3);
  EXPECT_EQ(missing({"data.resolution=64"}), 3);
  EXPECT_EQ(missing({"data.layout=native"}), 3);
  write("1.png", png_of(Image::filled(48, 32, 4, 100)));
  EXPECT_EQ(missing(), 1);
  fill();
  EXPECT_EQ(missing({"data.background=[0, 0, 0]"}), 1);

  autoencoder->parameters().front().parameter->value.add_(1e-3);
  EXPECT_EQ(missing(), 3);
  fs::copy(source_path("tests/reference/nit/model/vae"), workspace / "vae");
  autoencoder = load(workspace / "vae");
  EXPECT_EQ(missing(), 0);
  Json settings = read_json_file(workspace / "vae/config.json");
  settings["scaling_factor"] = 2;
  write_file_atomically(workspace / "vae/config.json", to_json_text(settings));
  autoencoder = load(workspace / "vae");
  EXPECT_EQ(missing(), 3);
}

TEST_F(Caches, DamagedEntriesAreMadeAgain) {
  const Pipeline data = open_cached();
  data.maker.cache()->fill({});
  const std::vector<Example> before = data.examples(1);
  const std::vector<fs::path> files = entries();
  std::string flipped = read_file(files[0]);
  const std::string intact = flipped;
  flipped.back() ^= 1;
  write_file(files[0], flipped);
  write_file(files[1], "");
  fs::remove(files[2]);
  const std::vector<Example> after = data.examples(1);
  for (size_t at = 0; at < 3; ++at) EXPECT_TRUE(after[at].latent.equal(before[at].latent));
  EXPECT_EQ(read_file(files[0]), intact);
  data.examples(200);
  EXPECT_FALSE(encoder_is_loaded());
}

TEST_F(Caches, FillingGoesOnFromWhereItStopped) {
  const auto stop = [](const TaskProgress& progress) {
    if (progress.done > 0) throw InputError("stopped");
  };
  EXPECT_EQ(refusal_of([&] { open_cached().maker.cache()->fill(stop); }), "stopped");
  const int64_t done = std::ssize(entries());
  add_pictures("more", 2, Size{48, 32});
  const auto written = fs::last_write_time(entries().front());
  const fs::path kept = entries().front();
  TaskProgress last;
  open_cached().maker.cache()->fill([&](const TaskProgress& progress) {
    EXPECT_GE(progress.done, done);
    last = progress;
  });
  EXPECT_EQ(std::pair(last.done, last.total), std::pair(5L, 5L));
  EXPECT_EQ(fs::last_write_time(kept), written);
}

TEST_F(Caches, TheCacheNeverLiesInTheDataset) {
  EXPECT_THAT(refusal_of([&] { open_cached({"data.cache=" + (root / "cache").string()}); }),
              testing::HasSubstr("inside the dataset"));
  EXPECT_THAT(refusal_of([&] { open_cached({"data.path=" + workspace.path().string()}); }),
              testing::HasSubstr("Set data.cache"));
  EXPECT_EQ(open().maker.cache(), nullptr);
}

}  // namespace
}  // namespace calotype::test
