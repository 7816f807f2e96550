#include "core/config/config.h"

#include <algorithm>

#include "core/config/log_config.h"

namespace calotype {
namespace {

constexpr double kMostSteps = 1e12;
constexpr double kMostSamplerSteps = 10'000;

}  // namespace

void describe(Binder& binder, ModelConfig& model) {
  binder.field("family", model.family)
      .basic()
      .fixed()
      .help("The kind of generator. It may be left out when `path` says what it is.");
  binder.field("preset", model.preset)
      .basic()
      .fixed()
      .help("The size of a new network. With neither a preset nor a path, the smallest is used.");
  binder.field("path", model.path)
      .label("Start from")
      .basic()
      .fixed()
      .may_be_hub_name()
      .help(
          "Weights to start from: a model folder or file, a hub name, a run or a checkpoint. Tensors that do "
          "not fit are reported and start anew.");
  binder.field("autoencoder", model.autoencoder)
      .keyword(kPixels)
      .may_be_hub_name()
      .fixed()
      .help(
          "Turns pictures into latents: a DC-AE, FLUX.2's, Wan's, or `pixels` for none. Unset, that of the "
          "starting "
          "weights "
          "or of the preset.");
  binder.field("pixel_patch", model.pixel_patch)
      .between(1, 64)
      .fixed()
      .help("With the `pixels` autoencoder, the side of the square of pixels that becomes one token.");
  binder.field("tile_size", model.tile_size)
      .between(256, 8192)
      .fixed()
      .help(
          "Encodes and decodes larger pictures in overlapping tiles of this many pixels, to bound memory. It "
          "changes the result a little.");
  binder.field("freeze", model.freeze)
      .fixed()
      .help(
          "What is not trained: parts, such as `text_encoder`, or patterns of parameters, such as "
          "`predictor.blocks.0.*`.");
  binder.field("weights", model.weights)
      .label("Replace weights")
      .fixed()
      .may_be_hub_name()
      .help(
          "A file whose tensors replace those of `path`. Their names start with their part's, as in "
          "`predictor.` or `ae.`.");
  binder.field("weights_part", model.weights_part)
      .fixed()
      .help("The part that takes those tensors of `weights` whose names start with no part's.");
  binder.field("strict_weights", model.strict_weights)
      .fixed()
      .help(
          "Refuses `weights` if it lacks some tensors of a part or has unknown ones. Turned off, they are "
          "only reported.");
}

void describe(Binder& binder, MethodConfig& method) {
  binder.field("name", method.name).label("Method").fixed().help("The training objective.");
}

void describe(Binder& binder, LoraConfig& lora) {
  binder.field("rank", lora.rank)
      .between(1, 4096)
      .basic()
      .fixed()
      .help(
          "Trains a LoRA adapter of this rank on the frozen `model.path`. With nothing set in this section, "
          "the whole model trains.");
  binder.field("alpha", lora.alpha)
      .above(0)
      .fixed()
      .help("The adapter's effect is scaled by alpha / rank. Unset, the rank.");
  binder.field("targets", lora.targets)
      .fixed()
      .help(
          "The linear layers to adapt, by the ends of their names. An empty list takes the family's "
          "attention layers.");
  binder.field("start", lora.start)
      .label("Start from")
      .fixed()
      .help(
          "A LoRA file to go on training, in the diffusers, PEFT, kohya or ComfyUI form. Its rank and layers "
          "must fit.");
}

void describe(Binder& binder, MemoryConfig& memory) {
  binder.field("frozen_weights", memory.frozen_weights)
      .choices({"auto", "bf16", "int8", "fp8"})
      .help(
          "How the model under a LoRA, or a frozen teacher, is kept. `auto` keeps it as it is in its file. "
          "Eight bits halve the "
          "memory of bf16, and "
          "change the results a little.");
  binder.field("stream_blocks", memory.stream_blocks)
      .help(
          "Keeps that model's blocks in the computer's memory, and brings each to the GPU just before its "
          "turn.");
}

void describe(Binder& binder, OptimizerConfig& optimizer) {
  binder.field("name", optimizer.name)
      .label("Optimiser")
      .choices({"adamw", "came"})
      .fixed()
      .help("AdamW, or CAME, which keeps a matrix's running squares only by row and by column.");
  binder.field("learning_rate", optimizer.learning_rate)
      .above(0)
      .basic()
      .help("Peak step size, reached at the end of warm-up.");
  binder.field("schedule", optimizer.schedule)
      .choices({"constant", "linear", "cosine"})
      .basic()
      .help("How the rate falls from the end of warm-up to the end of the run.");
  binder.field("warmup_steps", optimizer.warmup_steps)
      .label("Warm-up steps")
      .between(0, kMostSteps)
      .basic()
      .help("Steps over which the rate climbs linearly to its peak.");
  binder.field("warmup_fraction", optimizer.warmup_fraction)
      .label("Warm-up fraction")
      .between(0, 1)
      .help("The share of the peak rate from which warm-up climbs.");
  binder.field("final_fraction", optimizer.final_fraction)
      .between(0, 1)
      .help("The share of the peak rate at which a linear or cosine schedule ends.");
  binder.field("betas", optimizer.betas)
      .length(2)
      .at_least(0)
      .below(1)
      .help("Decay of the running means of the gradient and of its square.");
  binder.field("confidence_beta", optimizer.confidence_beta)
      .at_least(0)
      .below(1)
      .help("CAME's third beta: the decay of its running mean of how far updates stray from their mean.");
  binder.field("epsilon", optimizer.epsilon).above(0).help("Added to AdamW's denominator.");
  binder.field("weight_decay", optimizer.weight_decay).at_least(0).help("Decoupled weight decay.");
  binder.field("no_decay", optimizer.no_decay)
      .help(
          "Parameters spared from weight decay, as name patterns such as `*.bias`. An empty list spares "
          "none.");
  binder.field("clip_norm", optimizer.clip_norm)
      .label("Clip gradients at")
      .at_least(0)
      .help("Scales the gradient down when its global norm exceeds this. 0 turns clipping off.");
  binder.field("moments", optimizer.moments)
      .choices({"fp32", "8bit"})
      .help("How AdamW's two running means are kept. `8bit` saves 6 bytes for each trained parameter.");
}

void describe(Binder& binder, TrainConfig& train) {
  binder.field("name", train.name)
      .label("Run name")
      .basic()
      .help("What the run is called in lists. Unset, it takes the config file's name.");
  binder.field("steps", train.steps)
      .between(1, kMostSteps)
      .excludes("train.epochs")
      .basic()
      .help("Length of the run in optimiser steps. With neither steps nor epochs, 1,000.");
  binder.field("epochs", train.epochs)
      .above(0)
      .at_most(1e6)
      .excludes("train.steps")
      .basic()
      .help("Length of the run in passes over the dataset, instead of steps.");
  binder.field("seed", train.seed)
      .at_least(0)
      .basic()
      .fixed()
      .help("Decides the initial weights, the order of the data and all noise.");
  binder.field("precision", train.precision)
      .choices({"auto", "fp32", "bf16"})
      .basic()
      .help(
          "Number format of the computation; trained weights stay fp32. `auto` takes bf16 where the hardware "
          "has it.");
  binder.field("accumulate", train.accumulate)
      .between(1, 1e5)
      .help("Batches whose gradients are added up for one step: a larger batch without its memory.");
  binder.field("recompute", train.recompute)
      .label("Recompute activations")
      .help("Saves memory by running each block again in the backward pass, for about a third more time.");
  binder.field("device", train.device)
      .choices({"auto", "cpu", "cuda"})
      .help("Where to train. `auto` takes a GPU if there is one.");
  binder.field("gpus", train.gpus)
      .label("GPUs")
      .between(0, 127)
      .help(
          "The GPUs to use, one for each rank, numbered as `calotype doctor` lists them. An empty list takes "
          "the first ones.");
  binder.field("threads", train.threads)
      .label("CPU threads")
      .between(0, 1024)
      .help("Threads that each rank computes with on the CPU. 0 shares the cores out.");
  binder.field("max_skipped_steps", train.max_skipped_steps)
      .at_least(1)
      .help("The run fails after this many steps in a row whose loss or gradient is not finite.");
}

void describe(Binder& binder, EmaConfig& ema) {
  binder.field("enabled", ema.enabled)
      .label("Keep an average")
      .help("Keeps an exponential moving average (EMA) of the weights, which usually samples better.");
  binder.field("decay", ema.decay)
      .at_least(0)
      .below(1)
      .help("The share of the average that each step keeps.");
  binder.field("warmup", ema.warmup)
      .label("Warm-up")
      .help(
          "Caps the decay at (1 + n) / (10 + n) after n updates, so that the average soon forgets the "
          "start.");
}

void describe(Binder& binder, ParallelConfig& parallel) {
  binder.field("ranks", parallel.ranks)
      .between(1, 1024)
      .help("Training processes on each machine. Unset, one for each of `train.gpus`, or else one.");
  binder.field("sharding", parallel.sharding)
      .choices({"none", "zero2", "zero3", "hybrid"})
      .help(
          "What ranks split between them: nothing; gradients, optimiser state and averages (`zero2`); the "
          "weights too (`zero3`); or all of that within groups, each of which holds a copy (`hybrid`).");
  binder.field("group_size", parallel.group_size)
      .between(1, 1e5)
      .help("With `hybrid`, the ranks in a group. Unset, those of one machine.");
  binder.field("parts", parallel.parts)
      .help(
          "Sharding for single parts of the model, such as `teacher=zero3`. Otherwise trained parts follow "
          "`sharding`, and frozen ones are whole on every rank.");
  binder.field("bucket_megabytes", parallel.bucket_megabytes)
      .label("Bucket size (MB)")
      .between(0, 4096)
      .help("Unsharded gradients are summed across ranks in buckets of about this size.");
  binder.field("timeout", parallel.timeout)
      .label("Deadline (seconds)")
      .between(2, 1e6)
      .help("A rank that keeps the others waiting for this long counts as hung, and the job ends.");
  binder.field("restarts", parallel.restarts)
      .between(0, 1e4)
      .help("How many times a job that lost a rank starts again from its newest checkpoint.");
  binder.field("sequence_ranks", parallel.sequence_ranks)
      .label("Ranks for each clip")
      .between(1, 1024)
      .help(
          "Splits the tokens of each clip over this many ranks, for clips too long for one. It goes with any "
          "sharding.");
}

void describe(Binder& binder, CheckpointConfig& checkpoint) {
  binder.field("every", checkpoint.every)
      .label("Save every")
      .between(0, kMostSteps)
      .basic()
      .help(
          "Steps between checkpoints; 0 for none on the way. The last step is always saved, and so is a "
          "stop.");
  binder.field("keep", checkpoint.keep)
      .at_least(0)
      .basic()
      .help("How many of the newest checkpoints are kept. 0 keeps all.");
  binder.field("at_start", checkpoint.at_start)
      .label("Save the starting model")
      .help("Also saves the model before its first step, and keeps that checkpoint beside the newest.");
}

void describe(Binder& binder, ValidationConfig& validation) {
  binder.field("every", validation.every)
      .label("Validate every")
      .between(0, kMostSteps)
      .help(
          "Steps between measurements of the loss on held-out samples, if there are any "
          "(`data.validation_fraction`). 0 turns them off.");
}

void describe(Binder& binder, SampleConfig& sample) {
  binder.field("steps", sample.steps)
      .label("Sampler steps")
      .between(1, kMostSamplerSteps)
      .help("Denoising steps. The model keeps this section as its defaults for `calotype sample`.");
  binder.field("guidance", sample.guidance)
      .between(1, 100)
      .help(
          "Classifier-free guidance. 1 turns it off; more follows the condition closely, with less variety.");
}

void describe(Binder& binder, PreviewConfig& preview) {
  binder.field("every", preview.every)
      .label("Preview every")
      .between(0, kMostSteps)
      .basic()
      .help("Steps between sample grids, which are also drawn at the start and the end. 0 turns them off.");
  binder.field("count", preview.count)
      .label("Pictures")
      .between(1, 256)
      .basic()
      .help("Pictures in each grid.");
  binder.field("labels", preview.labels)
      .at_least(0)
      .help("The classes to show, in turn. An empty list spreads the pictures over all classes.");
  binder.field("prompts", preview.prompts)
      .basic()
      .help(
          "For a model that reads text, what to draw, in turn. An empty list takes captions from the "
          "dataset.");
  binder.field("references", preview.references)
      .help(
          "A picture for each prompt: to edit, to start a clip from, or to show to a teacher. An empty list "
          "takes them from the "
          "samples with those captions.");
  binder.field("model", preview.model)
      .label("Draw with")
      .may_be_hub_name()
      .help(
          "Another model of the same shape to draw with the LoRA, such as the distilled one while the base "
          "trains.");
  binder.field("steps", preview.steps)
      .label("Sampler steps")
      .between(1, kMostSamplerSteps)
      .help("Denoising steps for previews, when `sample.steps` would take too long.");
  binder.field("seed", preview.seed).at_least(0).help("Every grid starts from this seed's noise.");
  binder.field("weights", preview.weights)
      .choices({"ema", "live"})
      .help("Whether previews use the averaged weights, where they are kept, or those being trained.");
  binder.field("trajectory_frames", preview.trajectory_frames)
      .between(0, 64)
      .help("The most denoising steps recorded for each picture. 0 records none.");
  binder.field("frames", preview.frames)
      .between(1, 1024)
      .help("The length of the clips. Unset, that of most training clips.");
}

void describe(Binder& binder, LogConfig& log) {
  binder.field("tensorboard", log.tensorboard)
      .label("TensorBoard")
      .help(
          "Also writes the curves and the preview grids as TensorBoard event files, in the run's "
          "`tensorboard`.");
}

Schema make_schema(const Catalog& catalog, const FamilySpec& family) {
  Schema schema;
  const auto add = [&]<class Described>(const Described&, const char* name, const char* title) {
    schema.sections.push_back({name, title});
    add_fields<Described>(schema, name);
  };
  add(ModelConfig{}, "model", "Model");
  add(MethodConfig{}, "method", "Method");
  add(LoraConfig{}, "lora", "LoRA");
  add(DataConfig{}, "data", "Data");
  add(OptimizerConfig{}, "optimizer", "Optimiser");
  add(TrainConfig{}, "train", "Training");
  add(EmaConfig{}, "ema", "Weight averaging");
  add(MemoryConfig{}, "memory", "Memory");
  add(ParallelConfig{}, "parallel", "Parallelism");
  add(CheckpointConfig{}, "checkpoint", "Checkpoints");
  add(ValidationConfig{}, "validation", "Validation");
  add(SampleConfig{}, "sample", "Sampling");
  add(PreviewConfig{}, "preview", "Previews");
  add(LogConfig{}, "log", "Logging");

  const auto field = [&](const char* key) -> Field& {
    return *std::ranges::find(schema.fields, key, &Field::key);
  };
  for (const FamilySpec& known : catalog.families) field("model.family").choices.push_back(known.name);
  field("model.preset").choices = family.presets;
  field("method.name").choices = family.methods;
  // A family is offered only the keys that mean something to it.
  std::vector<std::string> unused = family.reads_text
                                        ? std::vector<std::string>{"preview.labels"}
                                        : std::vector<std::string>{"preview.prompts", "preview.references"};
  if (family.makes_clips) {
    unused.emplace_back("data.clip_frames");
    field("data.frames").default_value = 1;
  } else {
    unused.insert(unused.end(), {"data.frames", "data.frame_rate", "data.windows", "data.window_stride",
                                 "data.window_count", "data.min_frames"});
  }
  if (family.has_classes) unused.clear();
  std::erase_if(schema.fields, [&](const Field& any) { return std::ranges::count(unused, any.key) > 0; });
  if (!family.makes_clips) {
    std::erase_if(schema.fields, [](const Field& any) {
      return any.key == "preview.frames" || any.key == "parallel.sequence_ranks";
    });
  }
  field("method.name").default_value = family.methods.front();
  family.add_fields(schema);
  return schema;
}

const FamilySpec* Catalog::find(const std::string& name) const {
  const auto found = std::ranges::find(families, name, &FamilySpec::name);
  return found == families.end() ? nullptr : &*found;
}

std::vector<std::string> Catalog::hub_parts() const {
  std::vector<std::string> parts = {"vae"};
  for (const FamilySpec& family : families)
    parts.insert(parts.end(), family.hub_parts.begin(), family.hub_parts.end());
  return parts;
}

}  // namespace calotype
