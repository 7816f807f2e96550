// random_pipeline SIZE FOLDER: a pipeline of a published size, such as klein-4B or wan2.1-t2v-1.3b, with
// random weights in bf16.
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

/// Beside each tensors.json of a pipeline.
void write_listed_weights(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& part = entry.path();
    if (!fs::exists(part / "tensors.json") || fs::is_symlink(part)) continue;
    std::vector<PendingTensor> tensors;
    const Json shapes = read_json_file(part / "tensors.json");
    for (const auto& [name, sizes] : shapes.items()) {
      tensors.push_back(
          {name, DType::BF16, sizes.get<Shape>(),
           [key = name, shape = sizes.get<Shape>()](File& file) { write_values(file, key, shape); }});
    }
    write_safetensors(part / (part.filename() == "text_encoder" ? "model.safetensors"
                                                                : "diffusion_pytorch_model.safetensors"),
                      tensors);
  }
}

void describe_klein(const std::string& size, const fs::path& folder) {
  const fs::path reference = test::source_path("tests/reference/flux2");
  fs::copy(reference / "real" / size, folder, fs::copy_options::recursive);
  fs::copy(reference / "model/tokenizer", folder / "tokenizer");
}

/// Two experts share one file.
void describe_wan(const std::string& size, const fs::path& folder) {
  const fs::path reference = test::source_path("tests/reference/wan");
  const bool is_5b = size.ends_with("5b");
  const fs::path fixture = reference / (is_5b                                   ? "model_ti2v"
                                        : size.find("i2v") != std::string::npos ? "model_i2v"
                                                                                : "model");
  fs::copy(reference / "real" / size, folder / "transformer");
  fs::copy(reference / "real/umt5-xxl", folder / "text_encoder");
  fs::copy(reference / (is_5b ? "real/vae2.2" : "real/vae2.1"), folder / "vae");
  fs::copy(fixture / "tokenizer", folder / "tokenizer");
  Json index = read_json_file(fixture / "model_index.json");
  if (size.ends_with("a14b")) {
    fs::create_directory_symlink("transformer", folder / "transformer_2");
  } else {
    index.erase("transformer_2");
  }
  write_file(folder / "model_index.json", to_json_text(index));
}

void write_pipeline(const std::string& size, const fs::path& folder) {
  create_folders(folder);
  size.starts_with("wan") ? describe_wan(size, folder) : describe_klein(size, folder);
  write_listed_weights(folder);
}

}  // namespace
}  // namespace calotype

int main(int argc, char** argv) {
  return calotype::run_command(false, [&] {
    if (argc != 3)
      throw calotype::InputError(
          "Usage: random_pipeline SIZE FOLDER, with a size from tests/reference/*/real");
    calotype::write_pipeline(argv[1], argv[2]);
    return calotype::kExitDone;
  });
}
