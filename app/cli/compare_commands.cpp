#include "app/cli/commands.h"

namespace calotype {

void add_compare_commands(Program& program) {
  Command& compare =
      program.add("compare", "Draw the same prompts on the same noise with several models, as a web page",
                  Command::hand_to_worker);
  compare.values("MODEL", "PATH",
                 "A column: a run (its newest checkpoint), a checkpoint, a published model or a hub name.");
  compare.value("--out", "FILE", "The page: one .html file that holds everything. Needed without --json.");
  compare.flag("--base", "Put first the untouched model that the first checkpoint was trained from.");
  compare.values("--title", "TEXT", "What to call each MODEL, in their order.").not_empty();
  compare.json_flag();

  compare.heading("Rows");
  compare.values("--prompt", "TEXT", "What to draw. Default: what the first run's previews show.");
  compare.values("--label", "CLASS", "A class to draw, by number or name.");
  Flag& seed =
      compare.number("--seed", 0, 999'999'999'999'999'999,
                     "Each prompt has a row for each seed. Default: the previews'. May be repeated.");
  seed.is_repeated = true;
  compare.values("--image", "FILE",
                 "A picture that every row edits or continues; for tokenizers, a row to reconstruct.");

  compare.heading("Axes (each value makes a column of every model that it applies to)");
  compare.values("--weights", "", "Averaged or live weights. Default: averaged where they exist.")
      .one_of({"ema", "live"});
  compare.values("--lora-strength", "X", "Scales a run's LoRA. Default 1.");
  compare.values("--guidance", "X", "Classifier-free guidance; 1 is none.");
  compare.values("--steps", "N", "Denoising steps.");

  compare.heading("For every cell, as in `calotype sample`");
  compare.value("--negative", "TEXT", "What guidance steers away from.");
  compare.number("--width", 1, 16384, "In pixels. This and the next two default to each model's own.");
  compare.number("--height", 1, 16384, "In pixels.");
  compare.number("--frames", 1, 4096, "The length of a clip.");
  compare.values("--set", "OPTION=VALUE", "A sampler option, such as solver=heun.");
  compare.value("--frozen-weights", "{auto,bf16,int8,fp8}", "How a model is kept in memory.");
  compare.flag("--stream-blocks", "Keep its blocks off the GPU until their turn.");
  compare.value("--tile-size", "N", "Decode in tiles of this many pixels, such as 512, to save memory.");
  compare.value("--precision", "{auto,fp32,bf16}", "Number format of the computation.");
  compare.value("--device", "{auto,cpu,cuda}", "Where to compute.");
  compare.value("--gpus", "N", "The GPU to use.");
  compare.value("--threads", "N", "CPU threads. Default: one for each core.");

  compare.heading("Work and cache");
  compare.number("--trajectory-frames", 0, 64, "Denoising steps kept of each cell. Default 8.");
  compare.flag("--cached", "Load no model: show only the cells that were drawn before.");
  compare.number("--cache-size", 1, 100'000'000,
                 "Megabytes of cells to keep. The longest unused go first. Default 4,000.");
  compare.examples(
      "  calotype compare runs/fox/checkpoints/step-???????? --base --out fox.html\n"
      "  calotype compare runs/fox --lora-strength 0.5 --lora-strength 1 --prompt 'a fox' --seed 1 --seed 2 "
      "--out strength.html\n"
      "  calotype compare runs/first runs/second --weights ema --weights live --label Sneaker --json");
}

}  // namespace calotype
