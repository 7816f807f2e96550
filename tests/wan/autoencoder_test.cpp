#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/encoders/wan_autoencoder.h"
#include "core/formats/weights.h"
#include "core/nn/torch_archive_writer.h"
#include "tests/support/tensor_bytes.h"
#include "tests/support/tensors.h"
#include "tests/support/workspace.h"
#include "tests/wan/fixture.h"

namespace calotype::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr double kWanAeTolerance = 5e-5;

struct WanAeVersion {
  std::string cases;
  std::string folder;
  std::string clip;
  std::string real;
  int64_t compression;

  const Tensor& tensor(const std::string& name) const { return reference_tensors("wan").at(cases + name); }
  Tensor pixels() const { return to_signed_unit(reference_tensors("wan").at(clip)); }
  std::shared_ptr<WanAutoencoder> load(const Placement& placement = {},
                                       std::optional<Tiling> tiling = {}) const {
    return WanAutoencoder::load(wan_reference(folder), placement, tiling);
  }
};

const WanAeVersion kWanAe21 = {"vae21.", "model/vae", "clip.a", "real/vae2.1", 8};
const WanAeVersion kWanAe22 = {"vae22.", "model_ti2v/vae", "clip.b", "real/vae2.2", 16};
const std::array kWanAeVersions = {kWanAe21, kWanAe22};

class WanAe : public testing::TestWithParam<at::DeviceType> {
 protected:
  static Placement placement(at::ScalarType dtype = at::kFloat) { return {GetParam(), dtype}; }
};

INSTANTIATE_TEST_SUITE_P(, WanAe, testing::ValuesIn(devices_to_test()), device_test_name);

TEST_P(WanAe, EncodesAndDecodesAsTheReference) {
  for (const WanAeVersion& version : kWanAeVersions) {
    SCOPED_TRACE(version.folder);
    const auto model = version.load(placement());
    EXPECT_EQ(model->compression(), version.compression);
    EXPECT_EQ(model->frame_stride(), 4);
    const Tensor pixels = version.pixels();
    EXPECT_TRUE(is_near(model->moments(pixels), version.tensor("moments"), kWanAeTolerance));
    EXPECT_TRUE(is_near(model->encode(pixels), version.tensor("normalised"), kWanAeTolerance));
    EXPECT_TRUE(
        is_near(model->moments(pixels.narrow(2, 0, 1)), version.tensor("image_moments"), kWanAeTolerance));
    const Tensor latents = model->normalised(version.tensor("dec_in"));
    EXPECT_TRUE(is_near(model->decode(latents), version.tensor("dec_out"), kWanAeTolerance));
  }
}

TEST_P(WanAe, TakesAStillAsTheFirstFrameOfAClip) {
  for (const WanAeVersion& version : kWanAeVersions) {
    const auto model = version.load(placement());
    EXPECT_TRUE(is_near(model->encode(version.pixels().select(2, 0)),
                        version.tensor("normalised").select(2, 0), kWanAeTolerance));
    const Tensor latents = model->normalised(version.tensor("dec_in").select(2, 0));
    EXPECT_TRUE(is_near(model->decode(latents), version.tensor("dec_out").select(2, 0), kWanAeTolerance));
  }
}

TEST_P(WanAe, LaterFramesDoNotReachEarlierOnes) {
  for (const WanAeVersion& version : kWanAeVersions) {
    const auto model = version.load(placement());
    const Tensor pixels = version.pixels();
    pixels.select(2, 5).neg_();
    const Tensor latents = model->encode(pixels);
    const Tensor& expected = version.tensor("normalised");
    EXPECT_TRUE(is_near(latents.narrow(2, 0, 2), expected.narrow(2, 0, 2), kWanAeTolerance));
    EXPECT_FALSE(is_near(latents.select(2, 2), expected.select(2, 2), 1e-2));

    const Tensor changed = model->normalised(version.tensor("dec_in"));
    changed.select(2, 2).neg_();
    const Tensor frames = model->decode(changed);
    EXPECT_TRUE(is_near(frames.narrow(2, 0, 5), version.tensor("dec_out").narrow(2, 0, 5), kWanAeTolerance));
    EXPECT_FALSE(is_near(frames.select(2, 5), version.tensor("dec_out").select(2, 5), 1e-2));
  }
}

TEST_P(WanAe, MemoryDoesNotGrowWithTheClip) {
  for (const WanAeVersion& version : kWanAeVersions) {
    const auto model = version.load(placement());
    const auto encoding = [&](int64_t steps) {
      const Tensor clip = at::rand({1, 3, 4 * steps + 1, 32, 32});
      return TensorBytesPeak::of(GetParam(), [&] { return model->moments(clip); });
    };
    const auto decoding = [&](int64_t steps) {
      const Tensor latents = at::rand({1, model->latent_channels(), steps + 1, 4, 4});
      return TensorBytesPeak::of(GetParam(), [&] { return model->decode(latents); });
    };
    const auto expect_level = [](const auto& peak) {
      peak(4);  // libraries take their workspaces on first use
      const int64_t of_short_clip = peak(4);
      EXPECT_GT(of_short_clip, 0);
      EXPECT_LT(peak(12), of_short_clip * 11 / 10);
    };
    expect_level(encoding);
    expect_level(decoding);
  }
}

TEST_P(WanAe, GradientsMatchFiniteDifferencesAcrossChunksAndTiles) {
  for (const WanAeVersion& version : kWanAeVersions) {
    const auto model = version.load(placement(at::kDouble), Tiling{32, 16});
    const Tensor pixels = version.pixels().narrow(0, 0, 1).narrow(3, 0, 16).narrow(4, 0, 48);
    const auto loss = [&] { return model->encode(pixels).select(2, 2).to(at::kDouble).square().sum(); };
    Tensor weight = weights_of(*model).at("encoder.conv_in.weight");
    weight.requires_grad_();
    loss().backward();

    const at::NoGradGuard no_gradients;
    const Tensor step = 1e-4 * weight.grad() / weight.grad().norm();
    const auto predicted = 2 * (weight.grad() * step).sum().item<double>();
    weight += step;
    const auto above = loss().item<double>();
    weight -= 2 * step;
    EXPECT_NEAR((above - loss().item<double>()) / predicted, 1, 2e-3);
  }
}

TEST_P(WanAe, TilesOfAClipAreClipsOfTheirOwn) {
  const auto whole = kWanAe21.load(placement());
  const auto tiled = kWanAe21.load(placement(), Tiling{32, 24});
  EXPECT_NE(tiled->encoding_settings(), whole->encoding_settings());
  const auto corner = [](const Tensor& x, int64_t side) { return x.narrow(3, 0, side).narrow(4, 0, side); };
  const Tensor pixels = kWanAe21.pixels();
  const Tensor latents = tiled->encode(pixels);
  EXPECT_EQ(latents.sizes(), kWanAe21.tensor("normalised").sizes());
  EXPECT_TRUE(is_near(corner(latents, 3), corner(whole->encode(corner(pixels, 32)), 3), kWanAeTolerance));
  const Tensor frames = tiled->decode(latents);
  EXPECT_EQ(frames.sizes(), pixels.sizes());
  EXPECT_TRUE(is_near(corner(frames, 24), corner(whole->decode(corner(latents, 4)), 24), kWanAeTolerance));
}

TEST_P(WanAe, ComputesInBf16AndAnswersInFp32) {
  const auto model = kWanAe22.load(placement(at::kBFloat16));
  const auto expect_close = [](const Tensor& rough, const Tensor& exact) {
    EXPECT_EQ(rough.scalar_type(), at::kFloat);
    EXPECT_LT(((rough.cpu() - exact).norm() / exact.norm()).item<double>(), 0.1);
  };
  expect_close(model->moments(kWanAe22.pixels()), kWanAe22.tensor("moments"));
  expect_close(model->decode(model->normalised(kWanAe22.tensor("dec_in"))), kWanAe22.tensor("dec_out"));
}

TEST(WanAeFiles, TheAuthorsFileEqualsTheDiffusersFolder) {
  const fs::path file = wan_reference("model_native/Wan2.1_VAE.pth");
  const StoredWanAutoencoder native = open_wan_autoencoder(file);
  const StoredWanAutoencoder diffusers = open_wan_autoencoder(wan_reference(kWanAe21.folder));
  EXPECT_EQ(native.config, diffusers.config);
  EXPECT_EQ(hash_stored(native.weights), hash_stored(diffusers.weights));
  EXPECT_EQ(hash_stored(native_wan_autoencoder(diffusers)), hash_stored(read_weights(file)));
  for (const fs::path& path : {file, wan_reference(kWanAe21.folder)}) {
    const Json description = describe_autoencoder(path);
    EXPECT_EQ(description, (Json{{"type", "wan"}, {"path", path.string()}}));
    EXPECT_TRUE(is_near(load_autoencoder(description, {})->encode(kWanAe21.pixels()),
                        kWanAe21.tensor("normalised"), kWanAeTolerance));
  }
}

TEST(WanAeFiles, Version22ComesBackFromTheAuthorsForm) {
  const Workspace workspace;
  const StoredWanAutoencoder stored = open_wan_autoencoder(wan_reference(kWanAe22.folder));
  write_torch_archive(workspace / "Wan2.2_VAE.pth", native_wan_autoencoder(stored));
  workspace.write("config.json", R"({"_class_name": "WanModel"})");  // the transformer's lies beside it
  const StoredWanAutoencoder again = open_wan_autoencoder(workspace / "Wan2.2_VAE.pth");
  EXPECT_EQ(again.config, stored.config);
  EXPECT_EQ(hash_stored(again.weights), hash_stored(stored.weights));
}

TEST(WanAeFiles, RealSizesHaveThePublishedTensorsNamesAndConfig) {
  for (const WanAeVersion& version : kWanAeVersions) {
    const fs::path folder = wan_reference(version.real);
    WanAutoencoder model(wan_ae::Config::read(PublishedConfig::beside(folder)));
    EXPECT_TRUE(has_listed_tensors(model, folder / "tensors.json"));

    // Each tensor holds its own name in diffusers, so that two of one shape cannot be swapped unnoticed.
    const auto names = read_json_file(folder / "native_to_diffusers.json").get<TextMap>();
    const Json shapes = read_json_file(folder / "tensors.json");
    StoredTensors native;
    for (const auto& [theirs, ours] : names)
      native[theirs] = {.shape = shapes.at(ours).get<Shape>(), .bytes = ours};
    const StoredWanAutoencoder stored = from_native_wan_autoencoder(native, "The list");
    EXPECT_EQ(stored.weights.size(), shapes.size());
    for (const auto& [name, tensor] : stored.weights) EXPECT_EQ(name, tensor.bytes);
    EXPECT_EQ(hash_stored(native_wan_autoencoder(stored)), hash_stored(native));
    Json config = read_json_file(folder / "config.json");
    config.erase("_diffusers_version");
    EXPECT_EQ(stored.config, config);
  }
}

TEST(WanAeFiles, ReplacementsOutliveUnloading) {
  const Workspace workspace;
  const fs::path file = workspace / "trained.safetensors";
  for (const fs::path& folder : {wan_reference(kWanAe21.folder), source_path("tests/reference/nit/model/vae"),
                                 source_path("tests/reference/flux2/model/vae")}) {
    Json description = describe_autoencoder(folder);
    const auto published = load_autoencoder(description, {});
    const Tensor still = kWanAe21.pixels().select(2, 0).narrow(3, 0, 32);
    const Tensor before = published->encode(still);
    const std::string name = "encoder.conv_out.bias";
    const Tensor trained = weights_of(*published).at(name).add_(1);
    const Tensor after = published->encode(still);
    ASSERT_FALSE(is_near(after, before, 1e-2));

    for (const std::string prefix : {"ae.", ""}) {
      save_tensors(file, {{prefix + name, trained}});
      description["weights"] = {{"file", file.string()}, {"prefix", prefix}};
      const auto model = load_autoencoder(description, {});
      EXPECT_TRUE(is_near(model->encode(still), after, 0));
      model->unload_encoder();
      EXPECT_FALSE(weights_of(*model).at(name).defined());
      EXPECT_TRUE(is_near(model->encode(still), after, 0));
    }
    description["weights"]["prefix"] = "other.";
    EXPECT_THAT(refusal_of([&] { load_autoencoder(description, {}); }),
                AllOf(HasSubstr(file.string()), HasSubstr("'other.'")));
    fs::remove(file);
    EXPECT_THAT(refusal_of([&] { load_autoencoder(description, {}); }),
                HasSubstr(file.string() + " is gone"));
  }
}

TEST(WanAeFiles, OneThatIsTrainedStaysLoaded) {
  const auto model = kWanAe21.load();
  model->keep_loaded();
  model->unload_encoder();
  model->unload_decoder();
  for (const auto& [name, value] : weights_of(*model)) EXPECT_TRUE(value.defined()) << name;
}

TEST(WanAeFiles, StatisticsAreAmongTheEncodingSettings) {
  const auto config = wan_ae::Config::read(PublishedConfig::beside(wan_reference(kWanAe21.folder)));
  for (const auto values : {&wan_ae::Statistics::mean, &wan_ae::Statistics::deviation}) {
    wan_ae::Config changed = config;
    (changed.statistics.*values).back() += 1e-4;
    EXPECT_NE(WanAutoencoder(changed).encoding_settings(), WanAutoencoder(config).encoding_settings());
  }
}

TEST(WanAeRefusals, ClipsThatDoNotFit) {
  const auto model = kWanAe22.load();
  const auto encoding = [&](const Shape& shape) {
    return refusal_of([&] { model->encode(at::zeros(shape)); });
  };
  EXPECT_THAT(encoding({1, 3, 8, 16, 16}), HasSubstr("4 k + 1 frames, not 8. Use 5 or 9."));
  EXPECT_THAT(encoding({1, 3, 5, 16, 24}), HasSubstr("multiples of 16, not 24 x 16"));
  EXPECT_THAT(encoding({1, 1, 5, 16, 16}), HasSubstr("[n, 3, frames, height, width], not [1, 1, 5, 16, 16]"));
  EXPECT_THAT(encoding({1, 3, 0, 16, 16}), HasSubstr("not [1, 3, 0, 16, 16]"));
  EXPECT_THAT(refusal_of([&] { model->decode(at::zeros({1, 16, 1, 2, 2})); }), HasSubstr("[n, 48, "));
}

TEST(WanAeRefusals, ConfigsOfOtherNetworks) {
  const TextMap refused = {{R"({"_class_name": "AutoencoderKL"})", "_class_name"},
                           {R"({"attn_scales": [1.0]})", "attn_scales"},
                           {R"({"temperal_downsample": [true, true, false]})", "temperal_downsample"},
                           {R"({"dim_mult": [1, 2, 4]})", "dim_mult"},
                           {R"({"dim_mult": [1, 3, 4, 4]})", "dim_mult"},
                           {R"({"in_channels": 3})", "in_channels"},
                           {R"({"latents_std": [1.0]})", "latents_std"},
                           {R"({"z_dim": 1, "latents_mean": ["a"], "latents_std": [1]})", "latents_mean"},
                           {R"({"z_dim": 8, "latents_mean": null, "latents_std": null})", "z_dim"}};
  for (const auto& [changes, key] : refused) {
    Json values = read_json_file(wan_reference(kWanAe22.folder) / "config.json");
    values.merge_patch(Json::parse(changes));
    EXPECT_THAT(refusal_of([&] { wan_ae::Config::read({values, "config.json"}); }),
                HasSubstr(cat("config.json: ", key, " must be")));
  }
}

TEST(WanAeRefusals, NativeFilesThatLackTensors) {
  const Workspace workspace;
  const fs::path file = workspace / "Wan2.1_VAE.pth";
  const auto refusal_without = [&](const std::string& name) {
    StoredTensors tensors = read_weights(wan_reference("model_native/Wan2.1_VAE.pth"));
    tensors.erase(name);
    write_torch_archive(file, tensors);
    return refusal_of([&] { WanAutoencoder::load(file, {}); });
  };
  EXPECT_THAT(refusal_without("conv2.weight"),
              AllOf(HasSubstr(file.string()), HasSubstr("kernel conv2.weight")));
  EXPECT_THAT(refusal_without("decoder.head.0.gamma"),
              AllOf(HasSubstr(file.string()), HasSubstr("missing (1): decoder.norm_out.gamma")));
}

}  // namespace
}  // namespace calotype::test
