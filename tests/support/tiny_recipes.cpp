#include "tests/support/tiny_recipes.h"

#include "core/base/text.h"
#include "core/media/clip_writer.h"
#include "tests/media/pictures.h"

namespace calotype::test {
namespace {

/// Settings are separated by spaces, and a value that starts with @ is a path in tests/reference.
TinyRecipe tiny_recipe(const std::string& name, bool has_clips, const std::string& settings) {
  TinyRecipe recipe{name, has_clips, split(settings, ' ')};
  for (std::string& setting : recipe.settings) {
    if (const size_t mark = setting.find("=@"); mark != std::string::npos)
      setting.replace(mark + 1, 1, source_path("tests/reference/").string());
  }
  return recipe;
}

}  // namespace

fs::path TinyRecipe::write_config(const Workspace& workspace) const {
  const std::string folder = has_clips ? "clips" : "pictures";
  for (int index = 0; index < 8; ++index) {
    const std::string stem = cat(folder, index % 2 == 0 ? "/cat/" : "/fox/", index);
    workspace.write(stem + ".txt", cat("a fox", std::string(index, '!')));
    if (has_clips) {
      std::vector<Image> frames(5);
      for (int frame = 0; frame < 5; ++frame) frames[frame] = gradient(32, 32, index + frame);
      workspace.write(stem + ".mp4", encode_clip(frames, 8, "clip.mp4"));
    } else {
      workspace.write(stem + ".png", png_of(gradient(64, index % 3 == 0 ? 32 : 64, index)));
    }
  }
  return workspace.write(folder + ".yaml",
                         cat("data: {path: ", folder,
                             has_clips ? ", resolution: 32, frames: 5, frame_rate: 8" : ", resolution: 64",
                             ", batch_size: 2, workers: 1, validation_fraction: 0.2}\n"
                             "optimizer: {learning_rate: 1.0e-4, schedule: constant, warmup_steps: 2}\n"
                             "train: {threads: 1, device: cpu, precision: fp32}\n"
                             "sample: {steps: 2}\n"
                             "preview: {count: 1, steps: 2, trajectory_frames: 2}\n"));
}

const std::vector<TinyRecipe>& tiny_recipes() {
  constexpr bool kPictures = false;
  constexpr bool kClips = true;
  const std::string nit = "model.family=nit model.depth=2 model.width=32 model.heads=2 model.pixel_patch=16";
  const std::string grn = "model.family=grn model.depth=1 model.width=36 model.heads=3 model.rounds=2 ";
  const std::string klein = "model.path=@flux2/model model.text_tokens=16 ";
  const std::string wan = "model.path=@wan/model model.text_tokens=24 ";
  static const std::vector<TinyRecipe> recipes = {
      tiny_recipe("nit", kPictures, nit),
      tiny_recipe("flux2", kPictures,
                  "model.family=flux2 model.width=32 model.single_blocks=1 model.pixel_patch=16 "
                  "method.copy_share=0.5"),
      tiny_recipe("wan", kClips, "model.family=wan model.width=64 model.blocks=1"),
      tiny_recipe("sana", kPictures, "model.path=@sana/teacher optimizer.name=came"),
      tiny_recipe("grn_class", kPictures, grn + "model.bottleneck=16 model.pixel_patch=16 sample.guidance=2"),

      tiny_recipe(
          "nit_packed_with_teacher", kPictures,
          nit +
              " data.layout=native data.pack_tokens=40 method.teacher=@nit/dinov2 method.cache_teacher=true"),
      tiny_recipe("flux2_dopsd", kPictures, klein + "lora.rank=2 method.name=dopsd method.rollout_steps=2"),
      tiny_recipe("wan_lora", kClips, wan + "lora.rank=2"),
      tiny_recipe("sana_sprint", kPictures, "model.path=@sana/teacher method.name=sprint"),
      tiny_recipe(
          "grn_text", kClips,
          grn + "model.network=text model.pixel_patch=8 method.picture_share=0.5 data.pack_tokens=300"),

      tiny_recipe("nit_lora", kPictures, "model.path=@nit/model lora.rank=2 sample.guidance=2"),
      tiny_recipe("nit_radio", kPictures,
                  nit + " method.teacher=@nit/radio/radio_tiny.pth.tar sample.solver=sde"),
      tiny_recipe("flux2_whole", kPictures, klein + "train.recompute=true optimizer.moments=8bit"),
      tiny_recipe("flux2_lora_streamed_int8", kPictures,
                  klein + "lora.rank=2 memory.frozen_weights=int8 memory.stream_blocks=true"),
      tiny_recipe("wan_experts_and_encoders", kClips, wan + "method.train_encoders=ae,text_encoder"),
      tiny_recipe("wan_image_to_video", kClips, "model.path=@wan/model_i2v model.text_tokens=24 lora.rank=2"),
      tiny_recipe("wan_text_and_image", kClips, "model.path=@wan/model_ti2v model.text_tokens=24"),
      tiny_recipe("sana_tiny", kPictures, "model.family=sana model.pixel_patch=16 model.text_tokens=10"),
      tiny_recipe("sana_lora", kPictures, "model.path=@sana/teacher lora.rank=2"),
      tiny_recipe(
          "grn_bits", kPictures,
          "model.path=@grn/model/GRN_bit_B_ep599.pth lora.rank=2 sample.schedule=entropy sample.min_steps=3 "
          "sample.entropy_warmup=1 sample.steps=8 preview.steps=8 preview.count=8"),
      tiny_recipe("grn_text_lora", kClips, "model.path=@grn/model/GRN_T2V_2B_FSA.pth lora.rank=2"),
      tiny_recipe("grn_tokenizer", kClips,
                  "model.family=grn model.width=4 model.decoder_width=4 model.latent_channels=3 "
                  "method.name=tokenizer "
                  "method.adversarial_weight=0.1 method.adversarial_start=0 method.discriminator_width=2")};
  return recipes;
}

}  // namespace calotype::test
