#include <ATen/CPUGeneratorImpl.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/families/nit/flow.h"
#include "core/families/nit/layouts.h"
#include "core/families/nit/sampler.h"
#include "core/families/shared/model_parts.h"
#include "core/train/teacher_features.h"

namespace calotype::nit {
namespace {

class NitModel : public Model {
 public:
  NitModel(const ModelDescription& description, const Compute& compute,
           std::shared_ptr<Autoencoder> autoencoder)
      : Model(description, compute, std::move(autoencoder)),
        network_(std::make_shared<Network>(
            Architecture::from_json(description.network, "the model's description"))) {
    add_part(kPredictor, network_, trained_on(compute));
  }

  int64_t latent_channels() const override { return architecture().in_channels; }
  int64_t size_multiple() const override { return autoencoder().compression() * architecture().patch_size; }

  uint64_t activation_bytes(const Workload& batch) const override {
    constexpr int64_t kKeptByBlock = 32;  // tensors of [tokens, width], the MLP's wider ones counted in parts
    return kept_by_blocks(batch, architecture().depth, 1, kKeptByBlock) * batch.tokens *
           architecture().hidden_size * at::elementSize(compute().dtype);
  }

  std::unique_ptr<TrainingMethod> make_method(const Settings& settings,
                                              const MethodResources& resources) override {
    const auto options = settings.section<FlowOptions>("method");
    if (options.class_dropout > 0 && !architecture().has_null_class()) {
      settings.refuse("method.class_dropout",
                      "must stay 0, as this model was made without a row for \"no class\"");
    }
    return std::make_unique<FlowMethod>(*network_, options, make_alignment(settings, options, resources));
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

  Alignment make_alignment(const Settings& settings, const FlowOptions& options,
                           const MethodResources& resources) {
    if (options.teacher.empty()) return {};
    const Placement placement{compute().device, compute().dtype, resources.piece_of(kTeacher)};
    if (options.cache_teacher && placement.piece.count > 1) {
      settings.refuse(
          "method.cache_teacher",
          "cannot go with a sharded teacher, which all ranks must run together. Choose one of the two");
    }
    std::shared_ptr<VisionTeacher> teacher;
    try {
      teacher = load_vision_teacher(options.teacher, placement, resources.fetch);
    } catch (const InputError& error) {
      settings.refuse("method.teacher", cat("cannot be used: ", error.what()));
    }
    if (architecture().z_dim == 0) {
      network_->add_projector(teacher->width());
      set_network(architecture().to_json());
    } else if (architecture().z_dim != teacher->width()) {
      settings.refuse("method.teacher",
                      cat("has ", teacher->width(), " channels, but the run was trained with one of ",
                          architecture().z_dim, ". Put that one back"));
    }
    if (options.teacher_weight == 0) return {};
    if (options.cache_teacher && resources.cache_folder.empty()) throw InputError(kCacheInsideDataset);
    add_part(kTeacher, teacher, {.trained = false, .placement = placement});
    return {TeacherFeatures(teacher,
                            options.cache_teacher ? std::optional(resources.cache_folder) : std::nullopt),
            options.teacher_weight};
  }

  std::shared_ptr<Network> network_;
};

class NitFamily : public Family {
 public:
  ModelSource open_published(const fs::path& path) const override { return open_published_model(path); }

  void export_model(const ModelSource& source, const ExportTarget& target) const override {
    nit::export_model(source, target);
  }

  void design(ModelDescription& description, const Settings& settings, int64_t latent_channels,
              const FetchOptions& /*fetch*/) const override {
    if (!description.lora.is_null()) {
      if (!settings.get("method.teacher").is_null())
        settings.refuse("method.teacher",
                        "cannot go with a LoRA, under which the projector is frozen. Remove one");
      return;
    }
    const auto options = settings.section<NetworkOptions>("model");
    const auto flow = settings.section<FlowOptions>("method");
    const Json& preset = settings.get("model.preset");
    Architecture architecture =
        options.applied_to(preset.is_string() ? preset_architecture(preset)
                                              : Architecture::from_json(description.network, "model.path"));
    architecture.num_classes = adopt_class_count(description, options.classes, settings);
    architecture.in_channels = latent_channels;
    architecture.class_dropout_prob = flow.class_dropout;
    architecture.encoder_depth = flow.teacher_block.value_or(architecture.encoder_depth);
    architecture.z_dim = 0;  // the projector comes with the teacher
    if (!flow.interpolation.empty()) architecture.path_type = flow.interpolation;
    if (architecture.encoder_depth > architecture.depth) {
      settings.refuse("method.teacher_block", cat("must be at most the depth, ", architecture.depth));
    }
    if (const std::string fault = architecture.fault(); !fault.empty())
      settings.refuse("model.width", "does not fit: " + fault);
    description.network = architecture.to_json();
  }

  std::unique_ptr<Model> build(const ModelDescription& description, const Compute& compute,
                               std::shared_ptr<Autoencoder> autoencoder) const override {
    return std::make_unique<NitModel>(description, compute, std::move(autoencoder));
  }
};

}  // namespace

const Family& family() {
  static const NitFamily instance;
  return instance;
}

}  // namespace calotype::nit
