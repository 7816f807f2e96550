#include "tests/data_page/mixed_folder.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/media/clip_writer.h"
#include "tests/media/pictures.h"

namespace calotype::test {
namespace {

constexpr const char* kShortTraining =
    "train: {steps: 48, threads: 1, device: cpu, precision: fp32}\n"
    "checkpoint: {every: 24}\n"
    "preview: {every: 0}\n";

}  // namespace

void write_mixed_folder(const SmallRun& small) {
  const auto write = [&](const std::string& name, const std::string& bytes) {
    small.workspace.write("pictures/" + name, bytes);
  };
  write("cats/tall.png", png_of(gradient(40, 80, 10)));
  write("cats/tall.txt", "A tall cat\n");
  write("cats/wide.png", png_of(gradient(100, 40, 11)));
  write("cats/wide.txt", "Ein Kätzchen");
  Image mask = Image::filled(100, 40, 1, 255);
  for (int y = 0; y < mask.height; ++y) std::fill_n(&mask.pixels[mask.offset(0, y)], 50, 0);
  write("cats/wide-masklabel.png", png_of(mask));
  for (int dog = 0; dog < 6; ++dog) {
    write(cat("dogs/", dog, ".png"), png_of(gradient(32, 32, dog)));
    if (dog < 3) write(cat("dogs/", dog, ".txt"), cat("a dog, number ", dog));
  }
  write("dogs/empty.png", "");
  write_file(small.config,
             cat("model: {family: nit, preset: tiny, depth: 1, width: 32, heads: 2, pixel_patch: 4}\n"
                 "data: {path: pictures, resolution: 32, batch_size: 8, layout: buckets}\n",
                 kShortTraining));
}

void write_clip_folder(const SmallRun& small) {
  std::vector<Image> frames;
  frames.reserve(10);
  for (int frame = 0; frame < 10; ++frame) frames.push_back(Image::filled(48, 32, 3, 20 * frame));
  small.workspace.write("clips/bars.mp4", encode_clip(frames, 8, "bars.mp4"));
  small.workspace.write("clips/bars.txt", "getting lighter");
  write_file(
      small.config,
      cat("model: {path: ", Json(source_path("tests/reference/wan/model").string()), ", text_tokens: 24}\n",
          "data: {path: clips, resolution: 32, layout: square, frames: 5, frame_rate: 8, windows: chunk, "
          "batch_size: 2}\n",
          kShortTraining));
}

}  // namespace calotype::test
