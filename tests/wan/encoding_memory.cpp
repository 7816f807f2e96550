// wan_encoding_memory FRAMES: what the real-size 2.1 autoencoder, with random weights, takes to encode a clip
// of 256 x 256 on the CPU.
#include <malloc.h>
#include <sys/resource.h>

#include <iostream>

#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/encoders/wan_autoencoder.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

constexpr int64_t kClipSide = 256;

double peak_resident_bytes() {
  rusage usage = {};
  ::getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024;
}

void measure_encoding(int64_t frames) {
  // As the trainer does.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 1 << 30);
  const at::NoGradGuard no_gradients;
  WanAutoencoder model(
      wan_ae::Config::read(PublishedConfig::beside(source_path("tests/reference/wan/real/vae2.1"))));
  initialize_weights(model, 0, {});
  const Tensor clip = at::empty({1, 3, frames, kClipSide, kClipSide}).uniform_(-1, 1);
  const auto input = static_cast<double>(clip.nbytes());
  const double before = peak_resident_bytes() - input;
  const Stopwatch stopwatch;
  const Tensor latents = model.encode(clip);
  std::cout << counted(frames, "frame") << " -> " << format_shape(latents.sizes().vec()) << ": "
            << format_fixed((peak_resident_bytes() - input) / 1e6, 0) << " MB at the peak less the input ("
            << format_fixed(before / 1e6, 0) << " MB before encoding), "
            << format_fixed(stopwatch.seconds(), 1) << " s\n";
}

}  // namespace
}  // namespace calotype::test

int main(int argc, char** argv) {
  const int64_t frames = argc == 2 ? std::strtoll(argv[1], nullptr, 10) : 0;
  if (frames % calotype::wan_ae::kFrameStride != 1) {
    std::cerr << "Usage: wan_encoding_memory FRAMES, with 4 k + 1 frames\n";
    return calotype::kExitBadInput;
  }
  calotype::test::measure_encoding(frames);
}
