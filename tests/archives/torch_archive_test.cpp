#include "core/formats/torch_archive.h"

#include <gmock/gmock.h>
#include <zlib.h>

#include "core/formats/pickle.h"
#include "core/formats/safetensors.h"
#include "tests/archives/archive_builder.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;

class Archive : public testing::Test {
 protected:
  TorchArchive read(const std::string& bytes) { return read_torch_archive(space_.write("a.pt", bytes)); }
  std::string refusal(const std::string& bytes) {
    return refusal_of([&] { read(bytes); });
  }

  Workspace space_;
};

TEST_F(Archive, EveryLayoutAndDtypeReadsAsPyTorchReadsIt) {
  const StoredTensors expected = read_safetensors(archive_fixture("expected.safetensors")).tensors;
  for (const auto& [file, count] :
       {std::pair("layouts.pt", 23U), {"legacy.pt", 20U}, {"protocol5.pt", 20U}}) {
    const StoredTensors tensors = read_torch_archive(archive_fixture(file)).groups.at("");
    EXPECT_EQ(tensors.size(), count) << file;
    for (const auto& [name, tensor] : tensors) {
      EXPECT_EQ(tensor.dtype, expected.at(name).dtype) << file << " " << name;
      EXPECT_EQ(tensor.shape, expected.at(name).shape) << file << " " << name;
      EXPECT_EQ(tensor.bytes, expected.at(name).bytes) << file << " " << name;
    }
  }
}

TEST_F(Archive, ReadsTheOrderedDictsOfPython2) {
  const std::string pair = "](" + pickled_text("weight") + pickled_vector(1, 2, 1) + "e";
  const TorchArchive archive = read(archive_of("ccollections\nOrderedDict\n](" + pair + "e\x85R"));
  EXPECT_EQ(archive.groups.at("").at("weight").bytes, little_endian(2.0F) + little_endian(3.0F));
}

TEST_F(Archive, RowMajorTensorsAreNotCopied) {
  const StoredTensors tensors = read_torch_archive(archive_fixture("layouts.pt")).groups.at("");
  EXPECT_EQ(tensors.at("shared").bytes.data(), tensors.at("whole").bytes.data());
  EXPECT_EQ(tensors.at("row").bytes.data(), tensors.at("whole").bytes.data() + 100 * sizeof(float));
  EXPECT_NE(tensors.at("row").file, nullptr);
}

TEST_F(Archive, PublishedLayoutsReadAsPyTorchReadsThem) {
  const Json published = read_json_file(archive_fixture("published.json"));
  ASSERT_FALSE(published.empty());
  for (const auto& [file, facts] : published.items()) {
    uLong crc = 0;
    size_t count = 0;
    for (const auto& [group, tensors] : read_torch_archive(archive_fixture(file)).groups) {
      for (const auto& [name, tensor] : tensors) {
        crc = crc32_z(crc, reinterpret_cast<const Bytef*>(tensor.bytes.data()), tensor.bytes.size());
      }
      count += tensors.size();
    }
    EXPECT_EQ(Json({{"tensors", count}, {"crc32", crc}}), facts) << file;
  }
}

TEST_F(Archive, ObjectsAreDataAndNothingRuns) {
  const TorchArchive archive = read_torch_archive(archive_fixture("checkpoint.ckpt"));
  EXPECT_EQ(archive.values["args"], Json::parse(R"({"rate": 0.001, "name": "café", "huge": null, "off": null,
      "sizes": [1, -2, 70000, -1099511627776], "dtype": "torch.float16", "parent": null})"));
  EXPECT_TRUE(archive.values["trap"].is_null());
  EXPECT_FALSE(fs::exists("made-by-a-pickle"));
  EXPECT_EQ(archive.groups.at("optimizer.state.0").at("exp_avg").shape, Shape({1, 2}));
  EXPECT_EQ(archive.values["optimizer"]["param_groups"][0]["lr"], 0.001);
}

TEST_F(Archive, Zip64IsRead) {
  const TorchArchive archive = read(archive_of(pickled_dict({{"odd", pickled_vector(1, 2, 2)}})));
  EXPECT_EQ(archive.groups.at("").at("odd").bytes, little_endian(2.0F) + little_endian(4.0F));
}

TEST_F(Archive, ViewsMustStayInsideTheirStorage) {
  constexpr int64_t kHuge = int64_t{1} << 62;
  for (const std::string& view : {pickled_vector(0, 5, 1), pickled_vector(4, 1, 1), pickled_vector(0, 3, 2),
                                  pickled_vector(0, 5, kHuge), pickled_vector(kHuge, 2, kHuge)}) {
    EXPECT_THAT(refusal(archive_of(view)), HasSubstr("reaches outside its data"));
  }
  EXPECT_THAT(refusal(archive_of(pickled_vector(3, 2, -1))), HasSubstr("damaged"));
  EXPECT_THAT(refusal(archive_of(pickled_vector(0, kHuge, 0))), HasSubstr("far larger than the file"));
  EXPECT_THAT(refusal(zip64({{"a/data.pkl", pickled_vector(0, 1, 1) + "."}})), HasSubstr("missing"));
}

TEST_F(Archive, DepthIsLimited) {
  EXPECT_TRUE(read(archive_of("N" + std::string(100, '\x85'))).values.is_array());
  EXPECT_THAT(refusal(archive_of("N" + std::string(200'000, '\x85'))), HasSubstr("over 100 levels"));
}

TEST_F(Archive, SharedValuesCannotUnfoldWithoutEnd) {
  std::string doubling = pickled_text(std::string(1'000'000, 'x'));
  for (int level = 0; level < 60; ++level) doubling += "q\x01h\x01\x86";
  EXPECT_THAT(refusal(archive_of(doubling)), HasSubstr("unfolds to over"));
}

TEST_F(Archive, TheStackIsLimited) {
  std::string pickle = "Nq\x01";
  for (size_t count = 0; count < kMostPickleValues; ++count) pickle += "h\x01";
  EXPECT_THAT(refusal(archive_of(pickle)), HasSubstr("over 4,000,000 values"));
}

TEST_F(Archive, OtherFilesAreNamedForWhatTheyAre) {
  const std::string whole = read_file(archive_fixture("layouts.pt"));
  EXPECT_THAT(refusal(whole.substr(0, whole.size() / 2)), AllOf(HasSubstr("a.pt"), HasSubstr("cut short")));
  EXPECT_THAT(refusal(read_file(archive_fixture("script.pt"))), HasSubstr("TorchScript"));
  EXPECT_THAT(refusal(zip64({{"models/a.pt", whole}})), HasSubstr("Unpack it first"));
  EXPECT_THAT(refusal(archive_of("N", 8)), HasSubstr("compression"));
  EXPECT_THAT(refusal("<!DOCTYPE html><html>"), HasSubstr("web page"));
  EXPECT_THAT(refusal("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("git lfs pull"));
  EXPECT_THAT(refusal(""), HasSubstr("torch.save did not write it"));
}

}  // namespace
}  // namespace calotype::test
