#include "core/media/image_ops.h"
#include "tests/data_page/data_commands.h"
#include "tests/media/pictures.h"

namespace calotype::test {
namespace {

TEST_F(MixedData, SamplesAreListedAndDrawnAsTheTrainerSeesThem) {
  const Json report = answer_to({"data", config, "--thumbnails", workspace / "small"});
  const Json checked = answer_to({"check", config, "--dump", workspace / "dump"});
  ASSERT_EQ(report["samples"].size(), 8U);
  EXPECT_EQ(report["skipped"], checked["skipped"]);
  EXPECT_EQ(report["skipped"][0]["file"], "dogs/empty.png");
  EXPECT_EQ(report["buckets"].size(), checked["buckets"].size());
  for (const Json& sample : report["samples"]) {
    const fs::path dumped = workspace / "dump" / (sample["name"].get<std::string>() + ".png");
    EXPECT_EQ(levels_between(sample["thumbnail"].get<std::string>(), dumped), 0);
    EXPECT_EQ(sample["bucket"], cat(read_image(dumped).width, "x", read_image(dumped).height));
  }
  const Json& wide = report["samples"][1];
  EXPECT_EQ(wide["caption"], "Ein Kätzchen");
  EXPECT_EQ(wide["class"], "cats");
  EXPECT_EQ(levels_between(wide["mask"].get<std::string>(), workspace / "dump/cats/wide.png-masklabel.png"),
            0);

  const Json square = answer_to({"data", config, "--set", "data.layout=square", "--search", "wide", "--side",
                                 "16", "--thumbnails", workspace / "smaller"})["samples"][0];
  EXPECT_EQ(square["crop"], Json({{"left", 30}, {"top", 0}, {"width", 40}, {"height", 40}}));
  const Image whole = gradient(100, 40, 11);
  EXPECT_LE(largest_difference(read_image(square["thumbnail"].get<std::string>()),
                               resize(whole, {40, 16}, Filter::Bicubic, {12, 0, {16, 16}})),
            1);
}

TEST_F(MixedData, ServesFiltersAndSurvivesBadRequests) {
  const std::vector<Json> answers = served(config, {{{"ask", "list"}, {"search", "KÄTZ"}},
                                                    {{"ask", "list"}, {"search", "2 dogs number"}},
                                                    {{"ask", "list"}, {"only", "uncaptioned"}},
                                                    {{"ask", "list"}, {"bucket", "1x1"}},
                                                    {{"ask", "detail"}, {"id", 8}},
                                                    "nonsense",
                                                    {{"ask", "list"}, {"bucket", "32x32"}}});
  ASSERT_EQ(answers.size(), 8U);
  EXPECT_EQ(answers[0]["summary"]["total"], 8);
  EXPECT_EQ(answers[1]["ids"], Json({1}));
  EXPECT_EQ(answers[2]["ids"], Json({4}));
  EXPECT_EQ(answers[3]["ids"], Json({5, 6, 7}));
  EXPECT_THAT(answers[4]["error"], HasSubstr("32x32"));
  EXPECT_THAT(answers[5]["error"], HasSubstr("no sample has the id 8"));
  EXPECT_TRUE(answers[6].contains("error"));
  EXPECT_EQ(answers[7]["ids"], Json({2, 3, 4, 5, 6, 7}));
}

TEST_F(MixedData, RefusesToWriteIntoTheDatasetOrToSortWithoutARun) {
  const Outcome inside = run_calotype({"data", config, "--thumbnails", workspace / "pictures/small"});
  EXPECT_EQ(inside.status, 2);
  EXPECT_FALSE(fs::exists(workspace / "pictures/small"));
  const Outcome unranked = run_calotype({"data", config, "--sort", "loss"});
  EXPECT_EQ(unranked.status, 2);
  EXPECT_THAT(unranked.err, HasSubstr("needs a run"));
}

}  // namespace
}  // namespace calotype::test
