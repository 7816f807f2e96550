#include <set>

#include "core/data/dump.h"
#include "core/data/layout/reference.h"
#include "core/data/summary.h"
#include "core/encoders/dc_ae.h"
#include "tests/data/data_fixture.h"

namespace calotype::test {
namespace {

class ReferenceLatents : public DataFixture {
 protected:
  /// a.png has a reference of its shape, which is its negative, and then one of another shape.
  ReferenceLatents() {
    Image picture = gradient(48, 32);
    write("a.png", png_of(picture));
    for (uint8_t& level : picture.pixels) level = 255 - level;
    workspace.write("same/a.png", png_of(picture));
    workspace.write("other/a.png", png_of(tall));
  }

  Overrides augmented() const {
    return {
        "data.layout=square", "data.flip=true", "data.crop=random",
        cat("data.references=[", (workspace / "same").string(), ", ", (workspace / "other").string(), "]")};
  }

  Image tall = gradient(130, 250, 1);
};

TEST_F(ReferenceLatents, ShareTheCropOfAPictureOfTheirShapeOrStandAlone) {
  Pipeline data = open(augmented());
  EXPECT_TRUE(data.examples(1)[0].references.empty());
  data.maker.want_references(true);
  const Tensor alone =
      pixels.encode(to_signed_unit(to_tensor(prepare_reference(tall, 4, 32 * 32))).unsqueeze(0))[0];
  std::set<std::vector<uint8_t>> seen;
  for (const Example& example : data.examples(12)) {
    ASSERT_EQ(example.references.size(), 2);
    EXPECT_TRUE(example.references[0].allclose(-example.latent, 0, 1e-5));
    EXPECT_TRUE(example.references[1].equal(alone));
    seen.insert(to_image(example.pixels).pixels);
  }
  EXPECT_GT(seen.size(), 4);
}

TEST_F(ReferenceLatents, GoThroughTheCache) {
  const auto autoencoder = DcAe::load(source_path("tests/reference/nit/model/vae"), {});
  const int unit = static_cast<int>(autoencoder->compression());
  Pipeline data = open(augmented(), *autoencoder, unit);
  EXPECT_EQ(data.maker.cache()->needs().entries, 6);
  data.maker.want_references(true);
  EXPECT_EQ(data.maker.cache()->needs().entries, 6 + 6 + 1);
  data.maker.cache()->fill({});
  EXPECT_EQ(data.maker.cache()->needs().missing, 0);
  for (const char* folder : {"same", "other"}) fs::remove_all(workspace / folder);
  const auto encode = [&](const Tensor& levels) {
    return autoencoder->encode(to_signed_unit(levels).unsqueeze(0))[0];
  };
  for (const Example& example : data.examples(4)) {
    ASSERT_EQ(example.references.size(), 2);
    EXPECT_TRUE(example.references[0].allclose(encode(255 - example.pixels), 0, 1e-5));
    EXPECT_TRUE(
        example.references[1].allclose(encode(to_tensor(prepare_reference(tall, unit, 32 * 32))), 0, 1e-5));
  }
}

TEST_F(ReferenceLatents, AreCountedWarnedOfAndDumped) {
  add_pictures("b", 2, Size{32, 32});
  write("b1-condlabel.png", png_of(gradient(30, 12)));
  Pipeline data = open(augmented());
  EXPECT_EQ(summarise_data(data.views, data.plan)["with_references"], 2);
  EXPECT_THAT(
      data_warnings(data.views),
      testing::ElementsAre(testing::HasSubstr("no reference picture for 1 sample, such as b0.png"),
                           testing::HasSubstr("b1.png: its reference b1-condlabel.png: it is 30x12")));
  dump_samples(data.views, 3, workspace / "dump", {});
  Image negative = read_image(workspace / "dump/a.png.png");
  for (uint8_t& level : negative.pixels) level = 255 - level;
  EXPECT_TRUE(read_image(workspace / "dump/a.png-condlabel.png") == negative);
  EXPECT_TRUE(read_image(workspace / "dump/a.png-2-condlabel.png") == prepare_reference(tall, 4, 32 * 32));
  EXPECT_THAT(refusal_of([&] { dump_samples(data.views, 3, workspace / "same", {}); }),
              testing::HasSubstr("part of the dataset"));

  data.maker.want_references(true);
  workspace.write("same/a.png", "spoilt");
  std::vector<LostFile> lost;
  EXPECT_EQ(data.maker.make_batch(std::vector<View>{0, 1, 2}, 1, 0, lost).examples.size(), 1);
  ASSERT_EQ(lost.size(), 2);
  EXPECT_THAT(lost[0].reason, testing::HasSubstr("same/a.png: it changed"));
  EXPECT_THAT(lost[1].reason, testing::HasSubstr("at least 16"));
}

}  // namespace
}  // namespace calotype::test
