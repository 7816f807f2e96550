#include "core/families/sana/layouts.h"

#include "core/families/sana/model.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"
#include "core/train/pipeline_folder.h"

namespace calotype::sana {
namespace {

constexpr const char* kScriptHeadsFile = "disc_heads.pt";
constexpr int64_t kPixelsPerToken = 32;

/// Without a scheduler's file, only the 4K model has another shift than 3.
double published_shift(const fs::path& pipeline, const Architecture& architecture) {
  const double usual = architecture.sample_size == 128 ? 6 : 3;
  const fs::path file = pipeline / kSchedulerFile;
  if (!fs::is_regular_file(file)) return usual;
  std::string text = read_file(file);
  constexpr std::string_view kNotJson = "-Infinity";
  for (size_t at = text.find(kNotJson); at != std::string::npos; at = text.find(kNotJson))
    text.replace(at, kNotJson.size(), "null");
  return PublishedConfig(parse_json(text, file.string()), file.string()).positive("flow_shift", 100, usual);
}

Json scheduler_config(const ModelDescription& description) {
  if (architecture_of(description).embeds_guidance) {
    return {{"_class_name", "SCMScheduler"},
            {"num_train_timesteps", 1000},
            {"prediction_type", "trigflow"},
            {"sigma_data", kDataDeviation}};
  }
  return {{"_class_name", "DPMSolverMultistepScheduler"},
          {"algorithm_type", "dpmsolver++"},
          {"flow_shift", description.sample.at("shift")},
          {"num_train_timesteps", 1000},
          {"prediction_type", "flow_prediction"},
          {"solver_order", 2},
          {"use_flow_sigmas", true}};
}

}  // namespace

ModelSource open_pipeline(const fs::path& path) {
  if (fs::is_regular_file(path / kOwnSettingsFile)) return open_exported_pipeline(path);
  const bool is_outer = fs::is_directory(path / kTransformerFolder);
  const fs::path transformer = is_outer ? path / kTransformerFolder : path;
  const EnclosingPipeline around(path, is_outer);
  const Architecture architecture = Architecture::read(PublishedConfig::beside(transformer));
  const int64_t side = architecture.sample_size * kPixelsPerToken;
  ModelSource source = {
      path,
      {.family = kSana,
       .network = {{"transformer", architecture.to_config()}},
       .autoencoder = {{"type", "dc-ae"}, {"path", around.autoencoder(kUsualPipeline)}},
       .size = {side, side},
       .sample = {{"steps", architecture.embeds_guidance ? 2 : 20},
                  {"guidance", 4.5},
                  {"shift", published_shift(around.folder, architecture)}},
       .text_encoder = {{"tokens", kPromptLength}, {"path", around.text_encoder(kUsualPipeline)}}}};
  // diffusers' training script leaves the weighting in the student's file, and the heads beside its folder.
  for (auto& [name, tensor] : read_weights(transformer))
    source.weights[name.starts_with("logvar_linear.") ? kLogVariance : kPredictor][name] = std::move(tensor);
  if (is_outer && fs::is_regular_file(path / kScriptHeadsFile))
    source.weights[kDiscriminator] = read_weights(path / kScriptHeadsFile);
  return source;
}

void write_pipeline(const ModelSource& source, const ExportTarget& target) {
  ModelSource local = source;
  ModelDescription& description = local.description;
  description.teacher = nullptr;
  // diffusers looks for every part in the folder, so those of the hub go along too.
  if (Json& own = description.autoencoder; own.contains("path"))
    own["path"] = model_files(own["path"], target.fetch).string();
  if (Json& own = description.text_encoder; own.contains("path"))
    own["path"] = text_pipeline(own["path"], target.fetch).string();
  export_pipeline(local, description.network.at("transformer"), {kTextEncoderFolder, "tokenizer"},
                  target.staging);
  if (description.autoencoder.at("type") != "dc-ae" || !description.text_encoder.contains("path")) return;

  complete_tokenizer(target.staging / "tokenizer", {{"tokenizer_class", "GemmaTokenizer"},
                                                    {"bos_token", "<bos>"},
                                                    {"eos_token", "<eos>"},
                                                    {"pad_token", "<pad>"},
                                                    {"unk_token", "<unk>"}});
  const Json scheduler = scheduler_config(description);
  write_json(target.staging / kSchedulerFile, scheduler);
  write_json(
      target.staging / kPipelineIndex,
      {{"_class_name", architecture_of(description).embeds_guidance ? "SanaSprintPipeline" : "SanaPipeline"},
       {"scheduler", pipeline_component("diffusers", scheduler["_class_name"])},
       {"text_encoder", pipeline_component("transformers", "Gemma2Model")},
       {"tokenizer", pipeline_component("transformers", "GemmaTokenizer")},
       {"transformer", pipeline_component("diffusers", "SanaTransformer2DModel")},
       {"vae", pipeline_component("diffusers", "AutoencoderDC")}});
}

}  // namespace calotype::sana
