#include "core/encoders/radio.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/weights.h"

namespace calotype {
namespace {

constexpr const char* kRadioMean = "input_conditioner.norm_mean";
constexpr const char* kRadioDeviation = "input_conditioner.norm_std";
constexpr const char* kRadioPositions = "base_model.patch_generator.pos_embed";
constexpr const char* kRadioTokens = "base_model.patch_generator.cls_token.token";
constexpr double kRadioEpsilon = 1e-6;

/// A ViT of timm, by the start of its name.
struct TimmSize {
  std::string_view name;
  int64_t width;
  int64_t depth;
  int64_t heads;
};
constexpr std::array<TimmSize, 4> kTimmSizes = {{{"vit_small_patch16", 384, 12, 6},
                                                 {"vit_base_patch16", 768, 12, 12},
                                                 {"vit_large_patch16", 1024, 24, 16},
                                                 {"vit_huge_patch16", 1280, 32, 16}}};

/// A summary token for each teacher, then registers up to the next multiple.
int64_t radio_learnt_tokens(const PublishedConfig& args) {
  std::set<std::string> teachers;
  for (size_t i = 0; i < args.length("teachers", 256); ++i) {
    teachers.insert(args.entry("teachers", i).section("teachers").text("name"));
  }
  const int64_t summaries = args.flag("cls_token_per_teacher", false) ? std::ssize(teachers) : 1;
  const int64_t multiple = args.size("register_multiple", 0, 1024, 0);
  return multiple > 0 ? (summaries / multiple + 1) * multiple : summaries;
}

VitLayout radio_layout(const RadioConfig& config) {
  return {.width = config.width,
          .depth = config.depth,
          .heads = config.heads,
          .hidden = 4 * config.width,
          .epsilon = kRadioEpsilon,
          .qkv = {"attn.qkv"},
          .attention_out = "attn.proj",
          .mlp_in = "mlp.fc1",
          .mlp_out = "mlp.fc2"};
}

/// The backbone and the input's statistics, under the names of a .pth.tar.
StoredTensors radio_backbone(const StoredTensors& stored, bool final_norm) {
  StoredTensors backbone;
  for (const auto& [from, to] : {std::pair("base_model.", "base_model."),
                                 {"input_conditioner.", "input_conditioner."},
                                 {"radio_model.model.", "base_model."},
                                 {"radio_model.input_conditioner.", "input_conditioner."}}) {
    for (const auto& [name, tensor] : tensors_under(stored, from)) {
      if (!name.starts_with("head.") && (final_norm || !name.starts_with("norm.")))
        backbone[to + name] = tensor;
    }
  }
  return backbone;
}

void take_sizes_from_shapes(RadioConfig& config, const StoredTensors& backbone) {
  if (!backbone.contains(kRadioPositions) || !backbone.contains(kRadioTokens)) return;  // reported on loading
  const Shape& table = backbone.at(kRadioPositions).shape;
  const Shape& tokens = backbone.at(kRadioTokens).shape;
  if (table.size() != 3 || tokens.size() != 2 || element_count(table) == 0) return;
  config.width = table[2];
  config.grid = std::llround(std::sqrt(table[1]));
  config.learnt_tokens = tokens[0];
  config.depth = 1;
  while (backbone.contains(cat("base_model.blocks.", config.depth, ".norm1.weight"))) ++config.depth;
}

}  // namespace

RadioConfig RadioConfig::read(const PublishedConfig& args) {
  const std::string model = args.text("model");
  const auto* size =
      std::ranges::find_if(kTimmSizes, [&](const TimmSize& known) { return model.starts_with(known.name); });
  if (size == kTimmSizes.end())
    args.refuse("model", "a small, base, large or huge ViT with 16-pixel patches");
  const PublishedConfig changes = args.section("model_kwargs");
  return {.width = changes.size("embed_dim", 1, 65536, size->width),
          .depth = changes.size("depth", 1, 1024, size->depth),
          .heads = changes.size("num_heads", 1, 1024, size->heads),
          .grid = args.size("cpe_max_size", VisionTeacher::kCell, 65536) / VisionTeacher::kCell,
          .learnt_tokens = radio_learnt_tokens(args),
          .final_norm = args.flag("model_norm", false)};
}

Radio::Radio(const RadioConfig& config)
    : width_(config.width),
      mean_(add_buffer(kRadioMean, {3, 1, 1})),
      deviation_(add_buffer(kRadioDeviation, {3, 1, 1})),
      embedder_(add<Linear>("base_model.patch_generator.embedder", 3 * kCell * kCell, width_,
                            LinearOptions{.bias = false})),
      positions_(add_parameter(kRadioPositions, {1, config.grid * config.grid, width_})),
      learnt_tokens_(add_parameter(kRadioTokens, {config.learnt_tokens, width_})),
      blocks_(add<VitBlocks>("base_model.blocks", radio_layout(config))),
      norm_(config.final_norm ? &add<LayerNorm>("base_model.norm", width_, kRadioEpsilon) : nullptr) {}

std::shared_ptr<Radio> Radio::load(const PublishedConfig& args, const StoredTensors& stored,
                                   const Placement& placement, const std::string& source) {
  RadioConfig config = RadioConfig::read(args);
  const StoredTensors backbone = radio_backbone(stored, config.final_norm);
  for (const auto& [name, tensor] : backbone) {
    if (name.find(".parametrizations.") == std::string::npos) continue;
    throw InputError(cat(source,
                         " stores its weights with spectral reparametrisation, which Calotype cannot ",
                         "undo. Use the model's hub form, such as nvidia/RADIO-H."));
  }
  take_sizes_from_shapes(config, backbone);
  if (config.width % config.heads != 0) {
    args.refuse("model", cat("one whose ", config.heads, " heads divide the stored width, ", config.width));
  }
  auto model = std::make_shared<Radio>(config);
  model->load_frozen(backbone, placement, source, {kRadioMean, kRadioDeviation, kRadioPositions});
  return model;
}

Tensor Radio::positions(int64_t rows, int64_t columns) const {
  // RADIO has since stopped aligning corners. NiT's published weights were trained against aligned ones.
  const int64_t side = std::max(rows, columns);
  const Tensor square =
      at::upsample_bilinear2d(table_as_picture(positions_.value[0]), {side, side}, /*align_corners=*/true);
  return picture_as_table(square.slice(2, 0, rows).slice(3, 0, columns));
}

Tensors Radio::batch_features(Tensors batches) const {
  for (Tensor& batch : batches) {
    const Tensor pixels = ((batch - mean_.value) / deviation_.value).to(compute_dtype());
    const Tensor patches = embedder_.forward(patches_of_batch(pixels, kCell).flatten(2)) +
                           positions(batch.size(2) / kCell, batch.size(3) / kCell);
    batch = with_learnt_tokens(learnt_tokens_.value, patches.to(compute_dtype()));
  }
  batches = blocks_.forward(std::move(batches));
  for (Tensor& tokens : batches)
    tokens = (norm_ != nullptr ? norm_->forward(tokens) : tokens).slice(1, learnt_tokens_.shape[0]);
  return batches;
}

}  // namespace calotype
