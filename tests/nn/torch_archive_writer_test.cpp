#include "core/nn/torch_archive_writer.h"

#include "core/formats/weights.h"
#include "tests/support/tensors.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

StoredTensors tensors_of_every_kind() {
  StoredTensors tensors = {{"scalar", store_tensor(at::full({}, 2.5))},
                           {"empty", store_tensor(at::zeros({2, 0, 3}))},
                           {"gr\u00f6\u00dfe.weight", store_tensor(at::arange(70000).view({1, -1}))}};
  for (int type = 0; type <= static_cast<int>(DType::Bool); ++type) {
    const auto dtype = static_cast<DType>(type);
    tensors[std::string(dtype_name(dtype))] =
        store_tensor(at::arange(24).view({2, 3, 4}).to(scalar_type_of(dtype)));
  }
  return tensors;
}

TEST(TorchArchiveWriter, KeepsNamesDtypesShapesAndBytes) {
  const Workspace workspace;
  const StoredTensors written = tensors_of_every_kind();
  write_stored(workspace / "mapped.safetensors", written);
  const Safetensors mapped = read_safetensors(workspace / "mapped.safetensors");
  EXPECT_EQ(mapped.metadata, (TextMap{{"format", "pt"}}));

  write_torch_archive(workspace / "model.pth", mapped.tensors);
  const StoredTensors read = read_torch_archive(workspace / "model.pth").groups.at("");
  EXPECT_EQ(read.size(), written.size());
  for (const auto& [name, tensor] : written) {
    EXPECT_EQ(read.at(name).dtype, tensor.dtype) << name;
    EXPECT_EQ(read.at(name).shape, tensor.shape) << name;
    EXPECT_TRUE(read.at(name).bytes == tensor.bytes) << name;
  }
}

TEST(TorchArchiveWriter, ReportsAFullDisk) {
  try {
    write_torch_archive("/dev/full", tensors_of_every_kind());
    FAIL() << "nothing was thrown";
  } catch (const IoError& error) {
    EXPECT_TRUE(means_no_room(error.code())) << error.what();
  }
}

}  // namespace
}  // namespace calotype::test
