#include "core/formats/weights.h"
#include "tests/wan/fixture.h"

namespace calotype::test {
namespace {

fs::path export_wan(const ModelSource& source, const std::string& format, const fs::path& folder) {
  create_folders(folder);
  wan::write_layout(source, {format, folder, folder});
  return folder;
}

void expect_same_tensors(const fs::path& ours, const fs::path& theirs) {
  EXPECT_EQ(hash_stored(read_weights(ours)), hash_stored(read_weights(theirs))) << ours;
}

TEST(WanLayouts, EachIsExportedAsTheOther) {
  const Workspace workspace;
  const fs::path native = export_wan(open_wan("model"), "native", workspace / "native");
  for (const char* part : {wan::kHighFolder, wan::kLowFolder, wan::kNativeAutoencoder21, kNativeTextEncoder})
    expect_same_tensors(native / part, wan_reference("model_native") / part);
  EXPECT_EQ(read_file(native / kNativeTokenizer),
            read_file(wan_reference("model_native") / kNativeTokenizer));

  const fs::path pipeline = export_wan(open_wan("model_native"), "folder", workspace / "pipeline");
  for (const char* part : {"transformer", "transformer_2", "vae", "text_encoder"})
    expect_same_tensors(pipeline / part, wan_reference("model") / part);
  Json index = read_json_file(wan_reference("model/model_index.json"));
  index.erase("_diffusers_version");
  EXPECT_EQ(read_json_file(pipeline / "model_index.json"), index);
}

TEST(WanLayouts, EveryVariantIsKnownByItsPublishedFilesAlone) {
  const Workspace workspace;
  for (const std::string model : {"model", "model_i2v", "model_ti2v"}) {
    const ModelSource original = open_wan(model);
    for (const std::string format : {"native", "folder"}) {
      const fs::path folder = export_wan(original, format, workspace / (model + format));
      EXPECT_EQ(open_model(folder, WhichWeights::Best, all_families()).description.sample,
                original.description.sample);
      fs::remove(folder / kOwnSettingsFile);
      const ModelSource again = open_model(folder, WhichWeights::Best, all_families());
      EXPECT_EQ(again.description.network, original.description.network) << model << " as " << format;
      EXPECT_EQ(base_reference(again)["fingerprint"], base_reference(original)["fingerprint"]);
      EXPECT_EQ(hash_stored(wan::pretrained_encoders(again.description, {})[kAutoencoder]),
                hash_stored(wan::pretrained_encoders(original.description, {})[kAutoencoder]));
    }
  }
  EXPECT_EQ(open_wan("model_native").description.sample["shift"],
            12);  // the authors', as their layout stores none
}

TEST(WanLayouts, OneExpertAloneFindsItsEncodersAndIsWarnedOf) {
  const ModelSource alone = open_wan("model_native/low_noise_model");
  EXPECT_EQ(hash_stored(alone.weights.at(kPredictor)),
            hash_stored(open_wan("model").weights.at(wan::kLowExpert)));
  EXPECT_EQ(alone.description.text_encoder["path"], wan_reference("model_native").string());
  EXPECT_THAT(open_wan("model_i2v/transformer").warnings,
              testing::ElementsAre(HasSubstr("one of two experts")));
}

}  // namespace
}  // namespace calotype::test
