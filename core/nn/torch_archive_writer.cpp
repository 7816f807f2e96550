#include "core/nn/torch_archive_writer.h"

#include <caffe2/serialize/inline_container.h>

#include <algorithm>
#include <exception>
#include <limits>

#include "core/base/text.h"
#include "core/formats/pickled_tensor.h"

// The pickle is of protocol 2. `(` opens a group, which `t` closes as a tuple and `u` as a mapping's entries.
// `)` is the empty tuple, `}` an empty dict, `R` calls, and `Q` refers to a storage.
namespace calotype {
namespace {

constexpr std::string_view kPickleStart = "\x80\x02";
constexpr std::string_view kPickledFalse = "\x89";
constexpr std::string_view kPickledOrderedDict = "ccollections\nOrderedDict\n)R";

template <class Number>
std::string bytes_of_number(Number value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string pickle_integer(int64_t value) {
  if (value > std::numeric_limits<int32_t>::max()) return "\x8a\x08" + bytes_of_number(value);
  return "J" + bytes_of_number(static_cast<int32_t>(value));
}

std::string pickle_text(std::string_view text) {
  return cat("X", bytes_of_number(static_cast<uint32_t>(text.size())), text);
}

std::string pickle_global(std::string_view module, std::string_view name) {
  return cat("c", module, "\n", name, "\n");
}

std::string pickle_shape(const Shape& sizes) {
  std::string tuple = "(";
  for (const int64_t size : sizes) tuple += pickle_integer(size);
  return tuple + "t";
}

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * std::max<int64_t>(shape[axis], 1);
  return strides;
}

/// rebuild(storage, offset, shape, strides, requires_grad, hooks). A dtype without a storage class of its own
/// comes last, and its storage is counted in bytes.
std::string pickle_tensor(const StoredTensor& tensor, size_t key) {
  const std::string_view name = pickled_dtype_name(tensor.dtype);
  const bool is_typed = name.ends_with("Storage");
  const std::string dtype = pickle_global("torch", name);
  const auto length = static_cast<int64_t>(tensor.bytes.size() / (is_typed ? element_size(tensor.dtype) : 1));
  const std::string storage =
      cat("(", pickle_text("storage"), is_typed ? dtype : pickle_global("torch.storage", "UntypedStorage"),
          pickle_text(std::to_string(key)), pickle_text("cpu"), pickle_integer(length), "tQ");
  return cat(pickle_global("torch._utils", is_typed ? "_rebuild_tensor_v2" : "_rebuild_tensor_v3"), "(",
             storage, pickle_integer(0), pickle_shape(tensor.shape),
             pickle_shape(row_major_strides(tensor.shape)), kPickledFalse, kPickledOrderedDict,
             is_typed ? "" : dtype, "tR");
}

/// Adds those of its tensors that are new to `storages`, where a tensor's place is its key.
std::string pickle_state_dict(const StoredTensors& tensors, std::vector<const StoredTensor*>& storages) {
  std::string pickle = cat(kPickledOrderedDict, "(");
  const auto earlier = static_cast<ptrdiff_t>(storages.size());
  for (const auto& [name, tensor] : tensors) {
    const StoredTensor* own = &tensor;
    const auto twin = std::find_if(storages.begin(), storages.begin() + earlier,
                                   [&](const StoredTensor* any) {
                                     return any->bytes.data() == own->bytes.data() &&
                                            any->bytes.size() == own->bytes.size() &&
                                            any->dtype == own->dtype;
                                   }) -
                      storages.begin();
    pickle += pickle_text(name) +
              pickle_tensor(tensor, twin < earlier ? static_cast<size_t>(twin) : storages.size());
    if (twin == earlier) storages.push_back(own);
  }
  return pickle + "u";
}

void write_pickle_zip(const fs::path& path, const std::string& value,
                      const std::vector<const StoredTensor*>& storages) {
  File file = File::create(path);
  // The zip writer must not learn of a failure: it would throw again from its destructor.
  std::exception_ptr failure;
  caffe2::serialize::PyTorchStreamWriter zip([&](const void* bytes, size_t size) {
    try {
      if (!failure) file.write({static_cast<const char*>(bytes), size});
    } catch (...) {
      failure = std::current_exception();
    }
    return size;
  });
  const auto record = [&](const std::string& name, std::string_view bytes) {
    if (!failure) zip.writeRecord(name, bytes.data(), bytes.size());
  };
  record("data.pkl", cat(kPickleStart, value, "."));
  record(".format_version", "1");
  record(".storage_alignment", "64");
  record("byteorder", "little");
  size_t key = 0;
  for (const StoredTensor* tensor : storages) {
    record(cat("data/", key++), tensor->bytes);
    tensor->release();
  }
  zip.writeEndOfFile();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void write_torch_archive(const fs::path& path, const StoredTensors& tensors) {
  std::vector<const StoredTensor*> storages;
  const std::string pickle = pickle_state_dict(tensors, storages);
  write_pickle_zip(path, pickle, storages);
}

void write_torch_checkpoint(const fs::path& path, const std::map<std::string, StoredTensors>& state_dicts,
                            const std::map<std::string, int64_t>& numbers) {
  std::vector<const StoredTensor*> storages;
  std::string pickle = "}(";
  for (const auto& [key, tensors] : state_dicts)
    pickle += pickle_text(key) + pickle_state_dict(tensors, storages);
  for (const auto& [key, number] : numbers) pickle += pickle_text(key) + pickle_integer(number);
  write_pickle_zip(path, pickle + "u", storages);
}

}  // namespace calotype
