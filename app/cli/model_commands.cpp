// The flags of the commands that read a model. Those that need tensors are handed to calotype-worker.
#include "app/cli/commands.h"
#include "core/base/text.h"
#include "core/families/catalog.h"

namespace calotype {

void add_model_arguments(Command& command) {
  command.value("MODEL", "PATH",
                "A run (its newest checkpoint), a checkpoint, a published model or a hub name.");
  command.value("--weights", "", "Averaged or live weights. Default: averaged where they exist.")
      .one_of({"ema", "live"});
}

void add_sampler_arguments(Command& command) {
  add_model_arguments(command);
  command.number("--seed", 0, 999'999'999'999'999'999, "Seed of the noise. Default 0.");
  command.number("--width", 1, 16384, "In pixels. This and the next three default to the model's own.");
  command.number("--height", 1, 16384, "In pixels.");
  command.value("--steps", "N", "Denoising steps.");
  command.value("--guidance", "X", "Classifier-free guidance; 1 is none.");
  command.values("--set", "OPTION=VALUE", "A sampler option, such as solver=heun or guidance_high=0.7.");
  command.values("--lora", "FILE[:STRENGTH]",
                 "A LoRA: a run, a checkpoint, or a file of diffusers, PEFT, kohya or ComfyUI.");
  command.values("--lora-2", "FILE[:STRENGTH]",
                 "A LoRA for the second, low-noise expert, if its file does not say so.");
  command.value("--lora-strength", "X", "Scales every LoRA, a run's own too. Default 1.");
  command.value("--frozen-weights", "{auto,bf16,int8,fp8}",
                "How the model is kept in memory. Default: as in its file.");
  command.flag("--stream-blocks", "Keep its blocks off the GPU until their turn.");
  command.value("--autoencoder", "PATH", "A folder or hub name, in place of the model's own.");
  command.value("--text-encoder", "PATH",
                "A pipeline whose text encoder is used in place of the model's own.");
  command.value("--tile-size", "N", "Decode in tiles of this many pixels, such as 512, to save memory.");
  command.value("--precision", "{auto,fp32,bf16}", "Number format of the computation.");
  command.value("--device", "{auto,cpu,cuda}", "Where to compute.");
  command.value("--gpus", "N", "The GPU to use.");
  command.value("--threads", "N", "CPU threads. Default: one for each core.");
}

void add_model_commands(Program& program) {
  Command& sample = program.add("sample", "Draw pictures or clips from a model", Command::hand_to_worker);
  sample
      .value("--out", "PATH",
             "A .png, .jpg or .webp file (several pictures make a grid), an .mp4 or .gif for clips, or a "
             "folder for 000.png, 001.png...")
      .required();
  sample.values("--label", "CLASS", "The class to draw, by number or name.");
  sample.values("--prompt", "TEXT", "What to draw, for a model that reads text.");
  sample.value("--negative", "TEXT", "What guidance steers away from. Default: the empty prompt.");
  sample.values("--image", "FILE",
                "A picture to edit, refer to or reconstruct, or a clip's first and then last frame. The "
                "first gives the "
                "default size.");
  sample.number("--frames", 1, 4096, "The length of a clip. Default: the model's own.");
  sample.number("--frame-rate", 1, 240, "Frames a second at which it plays. Default: the model's own.");
  sample.number("--count", 1, 100'000, "Pictures for each label or prompt. Default 1.");
  sample.value("--trajectory", "DIR", "Also write every denoising step there, as filmstrips.");
  add_sampler_arguments(sample);
  sample.examples(
      "  calotype sample runs/first --label Sneaker --count 16 --out sneakers.png\n"
      "  calotype sample black-forest-labs/FLUX.2-klein-4B --prompt 'a red fox' --lora fox.safetensors --out "
      "fox.png\n"
      "  calotype sample Wan-AI/Wan2.2-TI2V-5B-Diffusers --prompt 'it runs' --image fox.png --out fox.mp4\n"
      "  calotype sample runs/first --label 0 --label 1 --set solver=sde --steps 50 --out pictures");

  Command& eval =
      program.add("eval", "Compare a model's samples with real pictures", Command::hand_to_worker);
  eval.value("--data", "PATH", "The real pictures. Default: those that the checkpoint was trained on.");
  eval.number("--count", 2, 100'000, "Samples to draw. Default 1,000.");
  eval.number("--data-count", 2, 10'000'000,
              "Real pictures to measure against. Default: as many as samples.");
  eval.value("--features", "MODEL", "A DINOv2 folder or hub name. Default facebook/dinov2-small.");
  eval.number("--feature-size", 1, 1024,
              "The side to which pictures are resized for DINOv2. Default 224; less is quicker.");
  eval.value("--out", "DIR", "Where the results go. Default: beside the checkpoint.");
  eval.json_flag();
  add_sampler_arguments(eval);
  eval.examples(
      "  calotype eval runs/first --count 500\n"
      "  calotype eval runs/first --data ~/held-out --guidance 1 --json");

  Command& exporting =
      program.add("export", "Write a model in a form that other programs read", Command::hand_to_worker);
  add_model_arguments(exporting);
  std::vector<std::string> formats;
  for (const FamilySpec& family : family_catalog().families)
    formats.push_back(cat(family.title, ": ", join(family.export_formats, ", ")));
  exporting
      .value("--format", "NAME",
             cat("For a LoRA: ", join(kLoraFormats, ", "),
                 ". For a whole model, or a LoRA merged into it: ", join(formats, "; "), "."))
      .required();
  exporting.value("--out", "PATH", "A new folder, or for a LoRA also a .safetensors file.").required();
  exporting.values("--part", "ROLE",
                   "With the container format, a part to write. Default: those that were trained.");
  exporting.examples(
      "  calotype export runs/fox --format comfyui --out fox.safetensors\n  calotype export runs/first "
      "--format folder --out my-model");

  Command& inspect = program.add(
      "inspect", "Describe and verify a run, a checkpoint or a weights file", [](const Command& command) {
        return inspect_command(command.get("PATH"), command.has("--tensors"), command.has("--json"));
      });
  inspect.value("PATH", "PATH", "What to look at.");
  inspect.flag("--tensors", "List the tensors with their statistics, and in the JSON their histograms.");
  inspect.json_flag();
}

}  // namespace calotype
