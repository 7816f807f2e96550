#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "core/data/dataset.h"
#include "core/encoders/autoencoder.h"
#include "core/nn/lora_files.h"
#include "core/train/compute.h"
#include "core/train/method.h"
#include "core/train/prefixed_weights.h"

// What a family gives the trainer and the commands.
namespace calotype {

/// Enough to rebuild a model without its config: a checkpoint's model.json.
struct ModelDescription {
  std::string family;
  Json network;             ///< the family's own
  Json autoencoder;         ///< see load_autoencoder
  int64_t class_count = 0;  ///< 0 for a model that reads text
  std::vector<std::string> class_names;
  PictureSize size;   ///< to sample at, unless told otherwise
  Json sample;        ///< its defaults for the `sample` section
  Json text_encoder;  ///< the family's own, if it has one
  Json
      lora;  ///< for an adapter: rank, alpha, targets, the `parts` if not the predictor, and a base_reference
  Json base;           ///< without an adapter: a base_reference for the frozen parts, if there are any
  int64_t frames = 0;  ///< to sample; 0 for a model of pictures
  double frame_rate = 0;
  Json teacher;  ///< a base_reference, for a student. It is needed only to train on.

  std::string class_name(int64_t label) const;
  /// The description of the part with that role, if it is a pretrained encoder; else null.
  Json* pretrained_encoder(const std::string& role);
  Json to_json() const;
  static ModelDescription from_json(const Json& json);
  static ModelDescription read(const fs::path& file);
};

using Clip = std::vector<Image>;

struct SampleRequest {
  std::vector<int64_t> labels;  ///< one for each picture
  PictureSize size;
  int64_t seed = 0;
  Json options;                      ///< the values of the `sample` section
  std::vector<std::string> prompts;  ///< in place of labels
  std::string negative;              ///< what guidance steers away from
  std::vector<Tensors> references;   ///< none, or Model::encode_pictures for each picture
  bool by_teacher = false;
  int64_t frames = 0;  ///< 0 for pictures
  std::vector<Clip>
      originals;  ///< for a model that reconstructs, of the request's size. `prompts` names them.
  bool shows_originals = false;  ///< a sheet puts each before its reconstruction

  int64_t count() const { return std::ssize(labels) + std::ssize(prompts); }
};

/// A sampler's state before each of its steps, and once more at the end.
struct SamplerStep {
  int64_t done = 0;
  int64_t total = 0;
  double noise_level = 0;
  Tensor state;        ///< latents, [n, C, h, w] or [n, C, f, h, w]
  Tensor estimate;     ///< of the clean latents
  std::string expert;  ///< that takes the step, if there are several
  /// Shaped like the latents with one channel: how much of each cell this step changes, from 0 to 1. It may
  /// be undefined.
  Tensor changes;
  /// PreviewSample::curves, [n] each. NaN for a sample that has finished, which may bring `total` down.
  TensorMap curves;
  std::map<std::string, double> fitted;  ///< sampler options that were fitted to the samples
};

using SampleObserver = std::function<void(const SamplerStep&)>;

struct ModelSource;

/// What a method may need in order to load its own parts.
struct MethodResources {
  FetchOptions fetch;
  fs::path cache_folder;  ///< empty if there is none to be had
  /// What this rank is to load of a frozen part.
  std::function<Piece(const std::string& role)> piece_of = [](const std::string&) { return Piece{}; };
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  /// As open_model, but of a pipeline on the hub only the predictor is fetched.
  std::function<ModelSource(const std::string& path_or_name)> open_predictor;
  bool is_resumed = false;
};

class TextStates;

/// A batch, for estimates.
struct Workload {
  int64_t tokens = 0;
  int64_t examples = 0;
  bool recompute = false;
};

/// One of the networks that share the noise levels between them.
struct Expert {
  std::string name;  ///< empty if it is the only one
  std::string role;
};

/// Whether a model's clips start from a given picture.
enum class FirstFrame { Never, Optional, Required };

/// What a trained part starts from.
struct Inheritance {
  StoredTensors weights;
  std::vector<std::string> added;  ///< patterns of tensors that may well be missing, and then start anew
};

class Model : public Container {
 public:
  Model(ModelDescription description, const Compute& compute, std::shared_ptr<Autoencoder> autoencoder);

  const ModelDescription& description() const { return description_; }
  void set_default_size(PictureSize size) { description_.size = size; }
  void set_default_clip(int64_t frames, double rate);
  void set_base(Json reference) { description_.base = std::move(reference); }
  /// Once they are opened, trained encoders no longer need the files that replaced their published weights.
  void forget_replaced_encoders();
  const Compute& compute() const { return compute_; }
  Autoencoder& autoencoder() const { return *autoencoder_; }
  /// Latents [n, C, h, w] -> pictures. Of clips, their first frames.
  std::vector<Image> decode(const Tensor& latents) const;
  /// Latents [n, C, f, h, w] -> clips. A picture is a clip of one frame.
  std::vector<Clip> decode_clips(const Tensor& latents) const;

  /// The roles of the predictors that its own LoRA is for.
  std::vector<std::string> adapted_roles() const;
  /// Freezes the model, and adds a LoRA on each of those as a trained part, without storage. Throws
  /// InputError.
  void adapt(const LoraOptions& options);
  /// Adds a copy of that adapter's shape, which follows it.
  void add_follower(const std::string& role, const LoraOptions& options);
  /// Applies an adapter to every pass from now on, beside any others.
  void apply_lora(const std::shared_ptr<const LoraAdapter>& adapter, double strength,
                  const std::string& role = kPredictor);
  /// Applies those of `owner`, which may be this model.
  void apply_loras_of(const Model& owner, double strength = 1);
  void remove_loras() { compute_.adapters = {}; }
  /// The part of that role.
  std::shared_ptr<LoraAdapter> adapter(const std::string& role = kLora) const;

  virtual std::vector<Expert> experts() const { return {{"", kPredictor}}; }
  /// The role of the expert that a LoRA file says it is for, or else `fallback`. Throws InputError.
  std::string role_for_lora(const fs::path& file, const std::string& fallback) const;
  /// The authors' names for the predictor's layers, where they differ from ours.
  virtual NativeLayers native_layers() const { return {}; }
  /// ModelSpec's name for the architecture.
  virtual std::string architecture_name() const { return description_.family; }
  /// Whether it is an autoencoder alone, which samples the latents of SampleRequest::originals.
  virtual bool reconstructs() const { return false; }
  virtual bool takes_references() const { return false; }
  virtual FirstFrame first_frame() const { return FirstFrame::Never; }
  /// What SampleRequest::references holds for these pictures. A first frame has the request's size. Throws
  /// InputError.
  virtual Tensors encode_pictures(const std::vector<Image>& pictures, const SampleRequest& request) const;
  /// Null unless a frozen encoder reads its prompts.
  virtual TextStates* text_states() const { return nullptr; }
  /// What the network expects of its autoencoder.
  virtual int64_t latent_channels() const = 0;
  /// Picture sides must be multiples of this.
  virtual int64_t size_multiple() const = 0;
  /// Roughly what training on a batch keeps for its backward pass.
  virtual uint64_t activation_bytes(const Workload& /*batch*/) const { return 0; }
  /// For the weights of that role in the model that a run starts from.
  virtual Inheritance inherit(const std::string& /*role*/, StoredTensors stored) const {
    return {std::move(stored)};
  }
  /// May add the method's own parts. Throws InputError.
  virtual std::unique_ptr<TrainingMethod> make_method(const Settings& settings,
                                                      const MethodResources& resources) = 0;
  /// Throws InputError for a request that this model cannot serve.
  virtual void check_request(const SampleRequest& request) const = 0;
  /// What the user should know of a request that it can serve.
  virtual std::vector<std::string> warnings_for(const SampleRequest& /*request*/) const { return {}; }
  /// A decoded picture at the size that was asked for, if it was drawn at another.
  virtual Image fitted(Image picture, const SampleRequest& /*request*/) const { return picture; }
  /// Returns latents. The observer may be empty.
  virtual Tensor sample(const SampleRequest& request, const SampleObserver& observer) const = 0;
  /// The same, and on some CPUs faster, for a little more memory.
  Tensor draw(const SampleRequest& request, const SampleObserver& observer) const;

 protected:
  void set_network(Json network) { description_.network = std::move(network); }
  void set_teacher(Json reference) { description_.teacher = std::move(reference); }

 private:
  ModelDescription description_;
  Compute compute_;
  std::shared_ptr<Autoencoder> autoencoder_;
};

/// A model on disk, mapped but not loaded.
struct ModelSource {
  fs::path path;  ///< the checkpoint, or the published folder or file
  ModelDescription description;
  PartWeights weights;
  std::vector<std::string> warnings;
  std::vector<std::string> trained_roles;  ///< of a checkpoint: the parts that it holds itself
  Json replaced;                           ///< the `file` and `part` of replace_from, if that was used
};

struct ExportTarget {
  std::string format;    ///< one of the family's export_formats
  fs::path staging;      ///< the folder to fill
  fs::path destination;  ///< where it will then be
  FetchOptions fetch;
  std::vector<std::string>
      parts;  ///< for a format that takes some of them; empty for those that were trained
};

class Family {
 public:
  virtual ~Family() = default;

  virtual ModelSource open_published(const fs::path& path) const = 0;
  virtual void export_model(const ModelSource& source, const ExportTarget& target) const = 0;
  /// The weights of those of its pretrained encoders that can be trained or replaced.
  virtual PartWeights encoder_weights(const ModelDescription& /*description*/,
                                      const FetchOptions& /*fetch*/) const {
    return {};
  }
  /// A part's tensors, in any layout, under the names of our module.
  virtual StoredTensors own_names(const std::string& /*role*/, const StoredTensors& tensors) const {
    return tensors;
  }
  /// Completes the description of a new run's model. It comes with the dataset's classes, and with the
  /// `network` of the weights that the run starts from, if any. It may choose another autoencoder, to train.
  virtual void design(ModelDescription& description, const Settings& settings, int64_t latent_channels,
                      const FetchOptions& fetch) const = 0;
  /// The trained parts have no storage yet.
  virtual std::unique_ptr<Model> build(const ModelDescription& description, const Compute& compute,
                                       std::shared_ptr<Autoencoder> autoencoder) const = 0;
};

}  // namespace calotype
