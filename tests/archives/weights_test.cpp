#include "core/formats/weights.h"

#include <gmock/gmock.h>

#include "core/formats/published_config.h"
#include "tests/archives/archive_builder.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;

/// A safetensors file of one float.
std::string one_float(const std::string& name, float value) {
  const std::string header =
      to_json_text({{name, {{"dtype", "F32"}, {"shape", {1}}, {"data_offsets", {0, 4}}}}});
  return little_endian<uint64_t>(header.size()) + header + little_endian(value);
}

std::string shard_index(const Json& weight_map) {
  return to_json_text({{"weight_map", weight_map}});
}

TEST(Weights, FormatIsToldByContent) {
  const Workspace space;
  EXPECT_EQ(read_weights(space.write("a.ckpt", one_float("w", 3))).at("w").bytes, little_endian(3.0F));
  const std::string archive = archive_of(pickled_dict({{"w", pickled_vector(1, 1, 1)}}));
  EXPECT_EQ(read_weights(space.write("a.safetensors", archive)).at("w").bytes, little_endian(2.0F));
}

TEST(Weights, EmaWinsAndWrapperPrefixesGo) {
  const StoredTensors tensors = read_weights(archive_fixture("checkpoint.ckpt"));
  ASSERT_EQ(tensors.size(), 1U);
  EXPECT_EQ(tensors.at("weight").bytes, little_endian(2.0F));
}

TEST(Weights, WrappersAreToldFromNamesThatResembleThem) {
  const Workspace space;
  const auto read = [&](const std::string& pickle) {
    return read_weights(space.write("a.pt", archive_of(pickle)));
  };
  const std::string tensor = pickled_vector(0, 1, 1);
  const std::string inner = pickled_dict({{"w", tensor}});
  EXPECT_EQ(read(pickled_dict({{"model.w", tensor}, {"module.w", tensor}})).count("module.w"), 1U);
  EXPECT_EQ(read(pickled_dict({{"vae", inner}, {"step", pickled_number(1)}})).count("w"), 1U);
  EXPECT_EQ(read(pickled_dict({{"model", pickled_dict({{"module", inner}})}, {"other", inner}})).count("w"),
            1U);
  EXPECT_THAT(refusal_of([&] { read(pickled_dict({{"critic", inner}, {"actor", inner}})); }),
              HasSubstr("under actor, critic"));
  EXPECT_THAT(refusal_of([&] { read("}"); }), HasSubstr("no tensors"));
  EXPECT_THAT(refusal_of([] { read_weights(archive_fixture("whole_model.pt")); }), HasSubstr("state_dict()"));
}

TEST(Weights, ShardsAreJoined) {
  const Workspace space;
  space.write("model.fp16-00001-of-00002.safetensors", one_float("a", 1));
  space.write("model.fp16-00002-of-00002.safetensors", one_float("b", 2));
  space.write("model.safetensors.index.fp16.json",
              shard_index({{"a", "model.fp16-00001-of-00002.safetensors"},
                           {"b", "model.fp16-00002-of-00002.safetensors"}}));
  const StoredTensors tensors = read_weights(space.path());
  EXPECT_EQ(tensors.at("a").bytes, little_endian(1.0F));
  EXPECT_EQ(tensors.at("b").bytes, little_endian(2.0F));
}

TEST(Weights, ShardsMustBeInTheFolderAndHoldTheirTensors) {
  const Workspace space;
  const fs::path outside = space.write("outside.safetensors", one_float("a", 1));
  space.write("m/inside.safetensors", one_float("b", 1));
  const auto refusal = [&](const Json& shard) {
    space.write("m/model.safetensors.index.json", shard_index({{"a", shard}}));
    return refusal_of([&] { read_weights(space / "m"); });
  };
  for (const Json& shard : {Json("../outside.safetensors"), Json(outside.string()), Json(""), Json(7)}) {
    EXPECT_THAT(refusal(shard), HasSubstr("own folder")) << shard;
  }
  EXPECT_THAT(refusal("inside.safetensors"), HasSubstr("lacks it"));
  EXPECT_THAT(refusal("absent.safetensors"), HasSubstr("absent.safetensors"));
}

TEST(Weights, AFoldersFileIsChosenByRule) {
  const std::vector<std::string> names = {"pytorch_model.bin", "model.fp16.safetensors", "model.safetensors"};
  EXPECT_EQ(choose_weights_file(names), "model.safetensors");
  EXPECT_EQ(choose_weights_file(names, "fp16"), "model.fp16.safetensors");
  EXPECT_EQ(choose_weights_file(names, "bf16"), "model.safetensors");
  EXPECT_EQ(choose_weights_file({"diffusion_pytorch_model.bf16.safetensors", "other.pt"}),
            "diffusion_pytorch_model.bf16.safetensors");
  EXPECT_EQ(choose_weights_file({"README.md", "._radio.pth.tar", "radio.pth.tar"}), "radio.pth.tar");
  EXPECT_EQ(choose_weights_file({"model-00001-of-00002.safetensors"}), std::nullopt);

  const Workspace space;
  EXPECT_THAT(refusal_of([&] { read_weights(space.path()); }), HasSubstr("has no weights"));
  space.write("a.pt", "");
  space.write("b.pt", "");
  EXPECT_THAT(refusal_of([&] { read_weights(space.path()); }), HasSubstr("a.pt, b.pt"));
}

TEST(PublishedConfig, RefusalsNameTheFileAndTheKey) {
  const PublishedConfig config(
      Json::parse(R"({"depth": 2.5, "widths": [8, 0], "act": "tanh", "rate": null})"), "c.json");
  EXPECT_EQ(refusal_of([&] { config.size("depth", 1, 9); }),
            "c.json: depth must be a whole number from 1 to 9, but is 2.5.");
  EXPECT_EQ(config.entry("widths", 0).size("widths", 1, 9), 8);
  EXPECT_THAT(refusal_of([&] { config.entry("widths", 1).size("widths", 1, 9); }), HasSubstr("but is 0"));
  EXPECT_THAT(refusal_of([&] { config.entry("widths", 2); }), HasSubstr("at least 3"));
  EXPECT_THAT(refusal_of([&] { config.choice("act", {"relu", "silu"}); }), HasSubstr("relu or silu"));
  EXPECT_EQ(config.positive("rate", 1, 0.5), 0.5);
  EXPECT_THAT(refusal_of([&] { config.positive("rate", 1); }), HasSubstr("absent"));
}

}  // namespace
}  // namespace calotype::test
