// random_pipeline SIZE FOLDER: a pipeline of a published size, such as klein-4B, with random weights in bf16.
#include <bit>
#include <cmath>

#include "core/base/console.h"
#include "core/base/random.h"
#include "core/formats/safetensors.h"
#include "tests/support/workspace.h"

namespace calotype {
namespace {

/// Matrices keep the size of what they multiply, and vectors are ones. A short run of values is repeated.
void write_values(File& file, const std::string& name, const Shape& shape) {
  const int64_t count = element_count(shape).value();
  std::vector<float> values(std::min<int64_t>(count, 100'003),
                            name.ends_with("bias") || name.ends_with("mean") ? 0 : 1);
  if (shape.size() > 1) RandomStream(0, name).fill_normal(values);
  const double scale =
      shape.size() > 1 ? std::sqrt(static_cast<double>(shape[0]) / static_cast<double>(count)) : 1;
  std::vector<uint16_t> narrow(values.size());
  std::ranges::transform(values, narrow.begin(), [&](float value) {
    return std::bit_cast<uint32_t>(static_cast<float>(value * scale)) >> 16;
  });
  for (int64_t left = count; left > 0; left -= std::ssize(narrow))
    file.write({reinterpret_cast<const char*>(narrow.data()),
                sizeof(uint16_t) * std::min<size_t>(left, narrow.size())});
}

void write_pipeline(const std::string& size, const fs::path& folder) {
  const fs::path reference = test::source_path("tests/reference/flux2");
  create_folders(folder);
  fs::copy(reference / "real" / size, folder, fs::copy_options::recursive);
  fs::copy(reference / "model/tokenizer", folder / "tokenizer");
  for (const std::string part : {"transformer", "text_encoder", "vae"}) {
    std::vector<PendingTensor> tensors;
    const Json shapes = read_json_file(folder / part / "tensors.json");
    for (const auto& [name, sizes] : shapes.items()) {
      tensors.push_back(
          {name, DType::BF16, sizes.get<Shape>(),
           [key = name, shape = sizes.get<Shape>()](File& file) { write_values(file, key, shape); }});
    }
    write_safetensors(
        folder / part /
            (part == "text_encoder" ? "model.safetensors" : "diffusion_pytorch_model.safetensors"),
        tensors);
  }
}

}  // namespace
}  // namespace calotype

int main(int argc, char** argv) {
  return calotype::run_command(false, [&] {
    if (argc != 3) throw calotype::InputError("Usage: random_pipeline klein-4B|klein-9B FOLDER");
    calotype::write_pipeline(argv[1], argv[2]);
    return calotype::kExitDone;
  });
}
