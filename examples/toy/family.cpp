// A small convolutional network that learns to draw classes by flow matching. docs/adding-a-family.md
// explains it.
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/families/shared/model_parts.h"
#include "core/families/shared/sampling.h"
#include "core/formats/weights.h"
#include "core/nn/convolution.h"
#include "core/nn/embeddings.h"
#include "core/nn/layers.h"
#include "core/train/latent_method.h"
#include "core/train/pipeline_folder.h"

namespace calotype::toy {
namespace {

constexpr int64_t kLevelFeatures = 32;

class Block : public Module {
 public:
  explicit Block(int64_t width)
      : first_(add<Conv2d>("first", width, width, 3)),
        condition_(add<Linear>("condition", width, width)),
        second_(add<Conv2d>("second", width, width, 3)) {}

  /// x [B, D, h, w], condition [B, D] -> [B, D, h, w]
  Tensor forward(const Tensor& x, const Tensor& condition) const {
    const Tensor shift = condition_.forward(condition).unsqueeze(-1).unsqueeze(-1);
    return x + second_.forward(at::silu(first_.forward(x) + shift));
  }

 private:
  const Conv2d& first_;
  const Linear& condition_;
  const Conv2d& second_;
};

class Network : public Module {
 public:
  Network(int64_t channels, int64_t classes, int64_t width, int64_t depth)
      : input_(add<Conv2d>("input", channels, width, 3)),
        level_(add<Linear>("level", kLevelFeatures, width)),
        label_(add<Embedding>("label", classes, width, Init::normal(1))),
        output_(add<Conv2d>("output", width, channels, 1)) {
    for (int64_t index = 0; index < depth; ++index)
      blocks_.push_back(&add_block<Block>(cat("blocks.", index), width));
  }

  /// latents [B, C, h, w], noise levels [B], labels [B] -> the velocity, in fp32
  Tensor forward(const Tensor& latents, const Tensor& levels, const Tensor& labels, Pass& pass) const {
    const Tensor features = sinusoidal_features(1000 * levels, kLevelFeatures).to(pass.dtype);
    const Tensor condition = at::silu(level_.forward(features) + label_.forward(labels).to(pass.dtype));
    Tensor x = input_.forward(latents.to(pass.dtype));
    for (const Block* block : blocks_) {
      const auto forward = [block](const Tensors& in) { return Tensors{block->forward(in[0], in[1])}; };
      x = pass.blocks.run(*block, {x, condition}, forward)[0];
    }
    return output_.forward(x).to(at::kFloat);
  }

 private:
  const Conv2d& input_;
  const Linear& level_;
  const Embedding& label_;
  const Conv2d& output_;
  std::vector<const Block*> blocks_;
};

class FlowMethod : public LatentMethod {
 public:
  FlowMethod(const Network& network, FlowOptions options) : network_(network), options_(std::move(options)) {}

  void accumulate(const Batch& batch, StepContext& context) override {
    Pass& pass = context.pass();
    std::vector<int64_t> labels(batch.examples.size());
    std::ranges::transform(batch.examples, labels.begin(), &Example::label);
    const auto velocity = [&](const Tensor& noisy, const Tensor& levels) {
      return network_.forward(noisy, levels, at::tensor(labels).to(pass.device), pass);
    };
    accumulate_flow(batch, options_, velocity, context);
  }

 private:
  const Network& network_;
  FlowOptions options_;
};

class ToyModel : public Model {
 public:
  ToyModel(const ModelDescription& description, const Compute& compute,
           std::shared_ptr<Autoencoder> autoencoder)
      : Model(description, compute, std::move(autoencoder)) {
    const Json& sizes = description.network;
    network_ = std::make_shared<Network>(sizes.at("channels"), description.class_count, sizes.at("width"),
                                         sizes.at("depth"));
    add_part(kPredictor, network_, trained_on(compute));
  }

  int64_t latent_channels() const override { return description().network.at("channels"); }
  int64_t size_multiple() const override { return autoencoder().compression(); }

  std::unique_ptr<TrainingMethod> make_method(const Settings& settings,
                                              const MethodResources& /*resources*/) override {
    return std::make_unique<FlowMethod>(*network_, settings.section<FlowOptions>("method"));
  }

  void check_request(const SampleRequest& request) const override {
    if (from_values<SampleConfig>(request.options).guidance != 1)
      throw InputError("Toy has no guidance. Leave out --guidance.");
  }

  Tensor sample(const SampleRequest& request, const SampleObserver& observer) const override {
    const at::NoGradGuard no_gradients;
    Pass pass = compute().pass();
    const int64_t steps = from_values<SampleConfig>(request.options).steps;
    const Tensor labels = at::tensor(request.labels).to(pass.device);
    const Shape shape = {request.count(), latent_channels(), request.size.height / size_multiple(),
                         request.size.width / size_multiple()};
    Tensor x = seeded_noise(shape, request.seed).to(pass.device);
    for (int64_t step = 0; step < steps; ++step) {
      const double level = 1 - static_cast<double>(step) / static_cast<double>(steps);
      const Tensor velocity = network_->forward(x, x.new_full({request.count()}, level), labels, pass);
      if (observer) observer({step, steps, level, x, x - level * velocity});
      x = x - velocity / steps;
    }
    if (observer) observer({steps, steps, 0, x, x});
    return x;
  }

 private:
  std::shared_ptr<Network> network_;
};

class ToyFamily : public Family {
 public:
  void design(ModelDescription& description, const Settings& settings, int64_t latent_channels,
              const FetchOptions& /*fetch*/) const override {
    if (settings.get("model.preset").is_null()) return;  // it goes on from model.path, and keeps its sizes
    description.network = {{"channels", latent_channels},
                           {"width", settings.get("model.width")},
                           {"depth", settings.get("model.depth")}};
  }

  std::unique_ptr<Model> build(const ModelDescription& description, const Compute& compute,
                               std::shared_ptr<Autoencoder> autoencoder) const override {
    return std::make_unique<ToyModel>(description, compute, std::move(autoencoder));
  }

  void export_model(const ModelSource& source, const ExportTarget& target) const override {
    write_network(target.staging / "model.safetensors", source.description.network,
                  source.weights.at(kPredictor));
    write_own_files(source.description, source.weights, target.staging);
  }

  ModelSource open_published(const fs::path& path) const override {
    return {path, ModelDescription::read(path / kOwnSettingsFile), {{kPredictor, read_weights(path)}}};
  }
};

}  // namespace

const Family& family() {
  static const ToyFamily instance;
  return instance;
}

}  // namespace calotype::toy
