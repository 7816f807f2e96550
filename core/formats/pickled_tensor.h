#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "core/formats/pickle.h"
#include "core/formats/stored_tensor.h"

namespace calotype {

/// What a pickled Reference says about a block of tensor data.
struct StorageReference {
  std::string_view key;
  std::optional<DType> dtype;  ///< absent for complex and quantised numbers
};

/// Throws InputError with a clause if the Reference is not a storage's.
StorageReference storage_reference(const PickleValue& reference);

/// What a pickle calls a dtype: its storage class ("FloatStorage"), or itself if it has none ("uint16").
std::string_view pickled_dtype_name(DType dtype);

/// Turns the calls by which torch.save describes tensors into the tensors.
class PickledTensors {
 public:
  /// `storages` are parts of `file`, by key.
  PickledTensors(std::shared_ptr<const MappedFile> file,
                 std::map<std::string_view, std::string_view> storages);

  /// The tensor, if `value` is a dense one of a known dtype. A row-major one points into the file, and any
  /// other is rearranged. Throws InputError with a clause if it reaches outside its storage.
  std::optional<StoredTensor> find(const PickleValue& value);

 private:
  std::optional<StoredTensor> rebuild(const PickleValue& callee, const PickleValue& arguments);

  std::shared_ptr<const MappedFile> file_;
  std::map<std::string_view, std::string_view> storages_;
  uint64_t room_to_rearrange_;
};

}  // namespace calotype
