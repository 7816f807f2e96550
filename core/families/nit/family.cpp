#include <ATen/CPUGeneratorImpl.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/pixel_autoencoder.h"
#include "core/families/nit/flow.h"
#include "core/families/nit/sampler.h"

namespace calotype::nit {
namespace {

constexpr int64_t kDefaultPixelPatch = 4;

class NitModel : public Model {
 public:
  NitModel(const ModelDescription& description, const Compute& compute)
      : Model(description, compute),
        network_(std::make_shared<Network>(
            Architecture::from_json(description.network, "the model's description"))) {
    add_part(kPredictor, network_, {.trained = true, .placement = {compute.device, at::kFloat}});
  }

  int64_t size_multiple() const override { return autoencoder().compression() * architecture().patch_size; }

  uint64_t activation_bytes(int64_t tokens) const override {
    constexpr int64_t kKeptByBlock = 32;  // tensors of [tokens, width], the MLP's wider ones counted in parts
    const int64_t depth = architecture().depth;
    const int64_t kept = compute().recompute ? depth + 2 * kKeptByBlock : (depth + 1) * kKeptByBlock;
    return kept * tokens * architecture().hidden_size * at::elementSize(compute().dtype);
  }

  std::unique_ptr<TrainingMethod> make_method(const Settings& settings) override {
    const auto options = settings.section<FlowOptions>("method");
    if (options.class_dropout > 0 && !architecture().has_null_class()) {
      settings.refuse("method.class_dropout",
                      "must stay 0, as this model was made without a row for \"no class\"");
    }
    return std::make_unique<FlowMethod>(*network_, options);
  }

  void check_request(const SampleRequest& request) const override {
    if (from_values<SampleConfig>(request.options).guidance > 1 && !architecture().has_null_class()) {
      throw InputError(
          "This model was trained without class dropout, so it cannot be guided. Use a guidance of 1.");
    }
    const auto solver = from_values<SolverOptions>(request.options);
    if (solver.guidance_low > solver.guidance_high) {
      throw InputError(cat("guidance_low (", solver.guidance_low, ") must be at most guidance_high (",
                           solver.guidance_high, ")."));
    }
  }

  Tensor sample(const SampleRequest& request, const SampleObserver& observer) const override {
    const Grid grid{request.size.height / size_multiple(), request.size.width / size_multiple()};
    const Integration settings{from_values<SampleConfig>(request.options),
                               from_values<SolverOptions>(request.options), architecture().path_type};
    const auto latents = [&](const Tensor& tokens) {
      return from_patches(tokens, grid.rows, grid.columns).to(at::kFloat);
    };
    const auto observe = [&](const SamplerStep& step) {
      if (observer)
        observer({step.done, step.total, step.noise_level, latents(step.state), latents(step.estimate)});
    };
    const at::Generator generator = at::detail::createCPUGenerator(request.seed);
    const Tensor noise =
        initial_noise(architecture(), std::ssize(request.labels), grid, generator).to(compute().device);
    const VelocityField field =
        guided_field(*network_, request.labels, grid, settings.sample.guidance, compute());
    return latents(integrate(noise, field, settings, generator, observe));
  }

 private:
  const Architecture& architecture() const { return network_->architecture(); }

  std::shared_ptr<Network> network_;
};

class NitFamily : public Family {
 public:
  ModelSource open_published(const fs::path& path) const override {
    throw InputError(path.string() +
                     " is a published NiT model, whose autoencoder this version cannot load.");
  }

  ModelDescription design(const Settings& settings, const Dataset& dataset,
                          const std::optional<ModelDescription>& start) const override {
    const auto options = settings.section<NetworkOptions>("model");
    const auto flow = settings.section<FlowOptions>("method");
    const Json& preset = settings.get("model.preset");
    Architecture architecture =
        options.applied_to(preset.is_string() ? preset_architecture(preset)
                                              : Architecture::from_json(start->network, "model.path"));
    if (const std::string fault = architecture.fault(); !fault.empty())
      settings.refuse("model.width", "does not fit: " + fault);

    ModelDescription description{.family = "nit", .class_count = dataset.class_count()};
    if (start && !options.pixel_patch) {
      description.autoencoder = start->autoencoder;
    } else {
      const int64_t patch = options.pixel_patch.value_or(kDefaultPixelPatch);
      description.autoencoder = PixelAutoencoder::description(dataset.channels(), patch);
    }
    architecture.in_channels = load_autoencoder(description.autoencoder, {})->latent_channels();
    architecture.num_classes = description.class_count;
    architecture.class_dropout_prob = flow.class_dropout;
    if (!flow.interpolation.empty()) architecture.path_type = flow.interpolation;
    description.network = architecture.to_json();
    return description;
  }

  std::unique_ptr<Model> build(const ModelDescription& description, const Compute& compute) const override {
    return std::make_unique<NitModel>(description, compute);
  }
};

}  // namespace

const Family& family() {
  static const NitFamily instance;
  return instance;
}

}  // namespace calotype::nit
