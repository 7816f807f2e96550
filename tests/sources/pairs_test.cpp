#include "core/base/text.h"
#include "tests/sources/dataset_folder.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

class EditPairs : public DatasetFolder {
 protected:
  ByName references() const {
    return each([&](const SampleIndex& index, const Sample& sample) {
      std::vector<std::string> files;
      for (const Reference& reference : index.references(sample)) {
        files.push_back(index.reference_file(sample, reference).lexically_relative(root));
      }
      return join(files, " ");
    });
  }
};

TEST_F(EditPairs, ComeFromFoldersOrLieBeside) {
  add_pictures(
      {"a.png", "b.png", "b-condlabel.png", "c.png", "sub/d.png", "one/a.png", "two/A.PNG", "two/sub/d.png"});
  options.sources[0].references = {root / "two", root / "one"};
  EXPECT_THAT(references(),
              ElementsAre(Pair("a.png", "two/A.PNG one/a.png"), Pair("b.png", "b-condlabel.png"),
                          Pair("c.png", ""), Pair("sub/d.png", "two/sub/d.png")));
  EXPECT_THAT(skipped(), IsEmpty());
  options.sources[0].references = {root / "twoo"};
  EXPECT_THAT(refusal(), HasSubstr("Did you mean " + (root / "two").string()));
}

TEST_F(EditPairs, ABadReferenceSkipsItsSample) {
  add_pictures({"a.png", "b.png", "c.png"});
  write("a-condlabel.png", "spoilt");
  write("b-condlabel.png", png_of(gradient(90, 10)));
  EXPECT_THAT(skipped(), ElementsAre(Pair("a.png", HasSubstr("its reference a-condlabel.png: ")),
                                     Pair("b.png", HasSubstr("at most 8 times"))));
}

TEST_F(EditPairs, ComeFromTheColumnsOfATable) {
  add_pictures({"a.png", "b.png", "c.png", "x.png", "y y.png"});
  write("metadata.jsonl", R"({"file_name": "a.png", "reference": ["y y.png", "x.png"]}
                             {"control_image_file_name": "x.png", "result_file_name": "b.png"}
                             {"file_name": "c.png", "source_image": "../x.png"}
                             {"file_name": "a.png", "reference": "x.png"})");
  EXPECT_THAT(references(), ElementsAre(Pair("a.png", "y y.png x.png"), Pair("b.png", "x.png")));
  EXPECT_THAT(skipped(), ElementsAre(testing::Key("c.png"),
                                     Pair("metadata.jsonl", HasSubstr("other references than line 1"))));

  options.sources = {
      {write("list.csv", "prompt,target_image,control_path_0,control_path_1\nredder,a.png,x.png,b.png\n")}};
  EXPECT_THAT(references(), ElementsAre(Pair("a.png", "x.png b.png")));
  EXPECT_THAT(captions(), ElementsAre(Pair("a.png", "redder")));
}

TEST_F(EditPairs, AListFindsNamesakesInItsSubfolderFirst) {
  add_pictures({"p/a.png", "q/a.png", "before/p/a.png", "before/a.png"});
  options.sources = {
      {.path = write("list.csv", "file\np/a.png\nq/a.png\n"), .references = {root / "before"}}};
  EXPECT_THAT(references(), ElementsAre(Pair("p/a.png", "before/p/a.png"), Pair("q/a.png", "before/a.png")));
}

TEST_F(EditPairs, CitationsAndFlagsAreNoReferences) {
  add_pictures({"a.png"});
  write("metadata.csv", "file_name,text,reference,control\na.png,a cat,https://example.org/a.png,yes\n");
  EXPECT_THAT(references(), ElementsAre(Pair("a.png", "")));
}

TEST_F(EditPairs, TheFingerprintCoversTheirContentAndOrder) {
  add_pictures({"a.png"});
  const uint64_t alone = scan().index.fingerprint();
  add_pictures({"one/a.png", "two/a.png"});
  options.sources[0].references = {root / "one", root / "two"};
  const uint64_t first = scan().index.fingerprint();
  options.sources[0].references = {root / "two", root / "one"};
  const uint64_t swapped = scan().index.fingerprint();
  add_pictures({"one/a.png"});
  EXPECT_EQ((std::set{alone, first, swapped, scan().index.fingerprint()}).size(), 4);
}

}  // namespace
}  // namespace calotype::test
