#include "core/formats/pickled_tensor.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/text.h"

namespace calotype {
namespace {

constexpr size_t kMostAxes = 64;
constexpr size_t kLongestStorageKey = 100;  // it is a number, and is compared for each tensor
/// Views may repeat data (a stride of 0), so their copies may exceed the file, by this much.
constexpr uint64_t kRoomForRepeats = 256'000'000;

using DTypeName = std::pair<std::string_view, DType>;

/// Older dtypes have a storage class; newer ones are named beside an untyped storage.
constexpr std::array<DTypeName, 16> kTorchDTypes = {{{"DoubleStorage", DType::F64},
                                                     {"FloatStorage", DType::F32},
                                                     {"HalfStorage", DType::F16},
                                                     {"BFloat16Storage", DType::BF16},
                                                     {"LongStorage", DType::I64},
                                                     {"IntStorage", DType::I32},
                                                     {"ShortStorage", DType::I16},
                                                     {"CharStorage", DType::I8},
                                                     {"ByteStorage", DType::U8},
                                                     {"BoolStorage", DType::Bool},
                                                     {"UntypedStorage", DType::U8},
                                                     {"float8_e4m3fn", DType::F8E4M3},
                                                     {"float8_e5m2", DType::F8E5M2},
                                                     {"uint16", DType::U16},
                                                     {"uint32", DType::U32},
                                                     {"uint64", DType::U64}}};

std::optional<DType> torch_dtype(const PickleValue& name) {
  const auto* found = std::ranges::find(kTorchDTypes, name.text, &DTypeName::first);
  return found == kTorchDTypes.end() ? std::nullopt : std::optional(found->second);
}

[[noreturn]] void refuse_description() {
  throw InputError("the description of a tensor is damaged");
}

const PickleValue& argument_at(const PickleValue& tuple, size_t index) {
  if (index >= tuple.items.size()) refuse_description();
  return *tuple.items[index];
}

int64_t pickled_size(const PickleValue& value) {
  if (value.kind != PickleValue::Kind::Integer || value.integer < 0) refuse_description();
  return value.integer;
}

Shape pickled_sizes(const PickleValue& tuple) {
  if (tuple.kind != PickleValue::Kind::Sequence || tuple.items.size() > kMostAxes) refuse_description();
  Shape sizes;
  for (const PickleValue* item : tuple.items) sizes.push_back(pickled_size(*item));
  return sizes;
}

/// Where a tensor's elements lie in its storage, counted in elements. No size is 0.
struct StridedView {
  int64_t offset = 0;
  Shape shape;
  Shape strides;

  bool fits(uint64_t stored_elements) const {
    int64_t last = offset;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      int64_t reach = 0;
      if (__builtin_mul_overflow(shape[axis] - 1, strides[axis], &reach)) return false;
      if (__builtin_add_overflow(last, reach, &last)) return false;
    }
    return static_cast<uint64_t>(last) < stored_elements;
  }

  bool is_row_major() const {
    int64_t expected = 1;
    for (size_t axis = shape.size(); axis-- > 0; expected *= shape[axis]) {
      if (shape[axis] > 1 && strides[axis] != expected) return false;
    }
    return true;
  }

  /// The same elements. An axis of one would cost gather() a turn for every element.
  StridedView squeezed() const {
    StridedView view = {.offset = offset};
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) continue;
      view.shape.push_back(shape[axis]);
      view.strides.push_back(strides[axis]);
    }
    return view;
  }

  std::string gather(std::string_view storage, size_t element_bytes, size_t count) const {
    std::string rows(count * element_bytes, '\0');
    Shape index(shape.size(), 0);
    int64_t source = offset;
    for (size_t done = 0; done < count; ++done) {
      std::memcpy(&rows[done * element_bytes], &storage[source * element_bytes], element_bytes);
      for (size_t axis = shape.size(); axis-- > 0;) {  // count up like an odometer
        if (++index[axis] < shape[axis]) {
          source += strides[axis];
          break;
        }
        source -= (shape[axis] - 1) * strides[axis];
        index[axis] = 0;
      }
    }
    return rows;
  }
};

}  // namespace

StorageReference storage_reference(const PickleValue& reference) {
  if (reference.kind != PickleValue::Kind::Reference) refuse_description();
  const PickleValue& id = *reference.arguments;  // ("storage", class, key, device, size[, view])
  if (argument_at(id, 0).text != "storage") {
    throw InputError("it holds a whole pickled model. Save the model's state_dict() instead");
  }
  if (id.items.size() > 5 && id.items[5]->kind != PickleValue::Kind::None) {
    throw InputError("it has the storage views of PyTorch 0.3. Load it in PyTorch and save it again");
  }
  if (argument_at(id, 2).text.size() > kLongestStorageKey) refuse_description();
  return {.key = argument_at(id, 2).text, .dtype = torch_dtype(argument_at(id, 1))};
}

std::string_view pickled_dtype_name(DType dtype) {
  return std::ranges::find(kTorchDTypes, dtype, &DTypeName::second)->first;
}

PickledTensors::PickledTensors(std::shared_ptr<const MappedFile> file,
                               std::map<std::string_view, std::string_view> storages)
    : file_(std::move(file)),
      storages_(std::move(storages)),
      room_to_rearrange_(4 * file_->bytes().size() + kRoomForRepeats) {}

std::optional<StoredTensor> PickledTensors::find(const PickleValue& value) {
  if (value.kind != PickleValue::Kind::Object) return std::nullopt;
  const PickleValue* call = &value;
  if (call->callee->is_global("torch._utils", "_rebuild_parameter") ||
      call->callee->is_global("torch._utils", "_rebuild_parameter_with_state")) {
    call = &argument_at(*call->arguments, 0);
    if (call->kind != PickleValue::Kind::Object) refuse_description();
  }
  if (call->callee->is_global("torch._tensor",
                              "_rebuild_from_type_v2")) {  // (callee, class, arguments, state)
    return rebuild(argument_at(*call->arguments, 0), argument_at(*call->arguments, 2));
  }
  return rebuild(*call->callee, *call->arguments);
}

std::optional<StoredTensor> PickledTensors::rebuild(const PickleValue& callee, const PickleValue& arguments) {
  // (storage, offset, shape, strides, requires_grad, hooks), then the dtype in version 3, then lazy flags.
  const bool names_dtype = callee.is_global("torch._utils", "_rebuild_tensor_v3");
  if (!names_dtype && !callee.is_global("torch._utils", "_rebuild_tensor_v2") &&
      !callee.is_global("torch._utils", "_rebuild_tensor")) {
    return std::nullopt;
  }
  const StorageReference reference = storage_reference(argument_at(arguments, 0));
  const std::optional<DType> dtype = names_dtype ? torch_dtype(argument_at(arguments, 6)) : reference.dtype;
  const size_t flags = names_dtype ? 7 : 6;
  const bool lazily_negated = arguments.items.size() > flags && !arguments.items[flags]->entries.empty();
  if (!dtype || lazily_negated) return std::nullopt;

  const StridedView view = {.offset = pickled_size(argument_at(arguments, 1)),
                            .shape = pickled_sizes(argument_at(arguments, 2)),
                            .strides = pickled_sizes(argument_at(arguments, 3))};
  const std::optional<int64_t> count = element_count(view.shape);
  if (!count || view.strides.size() != view.shape.size()) refuse_description();
  StoredTensor tensor = {.dtype = *dtype, .shape = view.shape};
  if (*count == 0) return tensor;

  const auto storage = storages_.find(reference.key);
  if (storage == storages_.end()) throw InputError("the data of a tensor is missing");
  const size_t element_bytes = element_size(*dtype);
  if (!view.fits(storage->second.size() / element_bytes)) {
    throw InputError(cat("a tensor of shape ", format_shape(view.shape), " reaches outside its data"));
  }
  if (view.is_row_major()) {
    tensor.bytes = storage->second.substr(view.offset * element_bytes, *count * element_bytes);
    tensor.file = file_;
    return tensor;
  }
  if (static_cast<uint64_t>(*count) > room_to_rearrange_ / element_bytes) {
    throw InputError(cat("a view of shape ", format_shape(view.shape), " is far larger than the file"));
  }
  room_to_rearrange_ -= *count * element_bytes;
  tensor.buffer =
      std::make_shared<std::string>(view.squeezed().gather(storage->second, element_bytes, *count));
  tensor.bytes = *tensor.buffer;
  file_->release(storage->second);
  return tensor;
}

}  // namespace calotype
