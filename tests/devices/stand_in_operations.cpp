#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include <set>

#include "tests/devices/stand_in_device.h"

namespace calotype::test {
namespace {

using Names = std::set<std::string>;

/// They touch no values, so the CPU's own kernels serve.
const Names kViews = {
    "aten::_reshape_alias", "aten::as_strided", "aten::is_set_to",       "aten::set_",
    "aten::unfold",         "aten::view",       "aten::view_as_complex", "aten::view_as_real"};
/// CUDA has these only for inputs of one floating dtype. The CPU also takes integers, or fp32 weights with
/// bf16.
const Names kOfOneDtype = {"aten::addmm",
                           "aten::addmv",
                           "aten::baddbmm",
                           "aten::bmm",
                           "aten::dot",
                           "aten::mm",
                           "aten::mv",
                           "aten::convolution",
                           "aten::native_group_norm",
                           "aten::native_layer_norm"};

at::Tensor stand_in_empty(at::IntArrayRef sizes, std::optional<at::ScalarType> dtype,
                          std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                          std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(sizes, c10::GetAllocator(at::kPrivateUse1),
                                   c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                   c10::dtype_or_default(dtype), format);
}

at::Tensor stand_in_empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides,
                                  std::optional<at::ScalarType> dtype, std::optional<at::Layout> /*layout*/,
                                  std::optional<at::Device> /*device*/, std::optional<bool> /*pinned*/) {
  return at::detail::empty_strided_generic(sizes, strides, c10::GetAllocator(at::kPrivateUse1),
                                           c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                           c10::dtype_or_default(dtype));
}

at::Tensor stand_in_copy(const at::Tensor& source, const at::Tensor& target, bool /*non_blocking*/) {
  host_alias(target).copy_(host_alias(source));
  return target;
}

/// One operation, run by the CPU on the device's memory.
class StandInCall {
 public:
  StandInCall(const c10::OperatorHandle& operation, torch::jit::Stack& stack)
      : schema_(operation.schema()),
        first_(stack.size() - schema_.arguments().size()),
        given_(stack.begin() + static_cast<ptrdiff_t>(first_), stack.end()) {
    for (size_t index = 0; index < given_.size(); ++index)
      stack[first_ + index] = on_host(given_[index], schema_.arguments()[index]);
    const torch::jit::Stack aliases(stack.begin() + static_cast<ptrdiff_t>(first_), stack.end());
    operation.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &stack);
    for (size_t index = 0; index < given_.size(); ++index) {
      if (given_[index].isTensor() && schema_.arguments()[index].alias_info() != nullptr)
        follow_resizing(given_[index].toTensor(), aliases[index].toTensor());
    }
    for (size_t index = 0; index < schema_.returns().size(); ++index)
      stack[first_ + index] = on_device(stack[first_ + index], schema_.returns()[index]);
  }

 private:
  at::Tensor checked(const at::Tensor& tensor, const c10::Argument& argument, bool may_be_on_cpu) {
    if (!tensor.defined()) return tensor;
    TORCH_CHECK(!tensor.is_cpu() || may_be_on_cpu, schema_.name(), ": '", argument.name(), "', of shape ",
                tensor.sizes(), ", is on the CPU while others are on the device");
    if (kOfOneDtype.contains(schema_.name())) {
      if (!dtype_) dtype_ = tensor.scalar_type();
      TORCH_CHECK(tensor.scalar_type() == dtype_ && tensor.is_floating_point(), schema_.name(),
                  " needs one floating dtype, but has ", *dtype_, " and ", tensor.scalar_type());
    }
    return host_alias(tensor);
  }

  c10::IValue on_host(const c10::IValue& value, const c10::Argument& argument) {
    TORCH_CHECK(!value.isGenerator() || !value.toGenerator().defined(), schema_.name(),
                ": a CPU's generator cannot fill a tensor on the device");
    if (value.isDevice()) return at::Device(at::kCPU);
    if (value.isTensor()) {
      const at::Tensor& tensor = value.toTensor();
      const bool is_number = tensor.defined() && tensor.dim() == 0 && argument.alias_info() == nullptr;
      return checked(tensor, argument, is_number && !kOfOneDtype.contains(schema_.name()));
    }
    if (!value.isTensorList() && !value.isOptionalTensorList()) return value;
    c10::impl::GenericList list = value.toList().copy();
    for (size_t index = 0; index < list.size(); ++index) {
      // The lists with gaps are those of indexing.
      if (const c10::IValue& item = list.get(index); item.isTensor())
        list.set(index, checked(item.toTensor(), argument, value.isOptionalTensorList()));
    }
    return list;
  }

  /// An empty `out` gets its size from the operation.
  static void follow_resizing(const at::Tensor& tensor, const at::Tensor& alias) {
    if (tensor.defined() && tensor.sizes() != alias.sizes())
      host_alias(tensor.resize_(alias.sizes())).copy_(alias.clone());
  }

  static at::Tensor moved_to_device(const at::Tensor& result) {
    return result.defined() ? stand_in_copy(result, at::empty_like(result, stand_in_device()), false)
                            : result;
  }

  c10::IValue on_device(const c10::IValue& value, const c10::Argument& result) const {
    for (size_t index = 0; index < given_.size() && result.alias_info() != nullptr; ++index) {
      const c10::AliasInfo* alias = schema_.arguments()[index].alias_info();
      if (alias == nullptr || *alias != *result.alias_info()) continue;
      TORCH_CHECK(alias->isWrite(), schema_.name(), " is a view that the stand-in does not know");
      return given_[index];
    }
    if (value.isTensor()) return moved_to_device(value.toTensor());
    if (!value.isTensorList()) return value;
    std::vector<at::Tensor> tensors = value.toTensorVector();
    for (at::Tensor& tensor : tensors) tensor = moved_to_device(tensor);
    return tensors;
  }

  const c10::FunctionSchema& schema_;
  size_t first_;
  torch::jit::Stack given_;
  std::optional<at::ScalarType> dtype_;
};

void run_on_host(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  const StandInCall call(operation, *stack);
}

void run_as_it_is(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  operation.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

/// The CPU's kernel would copy the old values itself, so the memory is made large enough beforehand.
void run_resize(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  const at::Tensor& tensor = torch::jit::peek(*stack, 0, 3).toTensor();
  const size_t bytes = at::detail::computeStorageNbytesContiguous(
      torch::jit::peek(*stack, 1, 3).toIntVector(), tensor.itemsize(), tensor.storage_offset());
  if (const at::Storage& storage = tensor.storage(); bytes > storage.nbytes()) {
    at::DataPtr larger = storage.allocator()->allocate(bytes);
    storage.allocator()->copy_data(larger.get(), storage.data(), storage.nbytes());
    storage.set_data_ptr_noswap(std::move(larger));
    storage.set_nbytes(bytes);
  }
  run_as_it_is(operation, stack);
}

}  // namespace

// Or a lazily negated or conjugated tensor would be made plain by a copy before each copy, without end.
TORCH_LIBRARY_IMPL(aten, Negative, library) {
  library.impl("_copy_from", torch::CppFunction::makeFallthrough());
}
TORCH_LIBRARY_IMPL(aten, Conjugate, library) {
  library.impl("_copy_from", torch::CppFunction::makeFallthrough());
}

void register_stand_in_operations() {
  using Kernel = torch::CppFunction;
  static auto* const library =
      new torch::Library(torch::Library::IMPL, "aten", c10::DispatchKey::PrivateUse1, __FILE__, __LINE__);
  Names done;
  const auto add = [&](const std::string& name, Kernel kernel) {
    if (done.insert(name).second) library->impl(name.c_str(), std::move(kernel));
  };
  add("aten::empty.memory_format", Kernel(TORCH_FN(stand_in_empty)));
  add("aten::empty_strided", Kernel(TORCH_FN(stand_in_empty_strided)));
  add("aten::_copy_from", Kernel(TORCH_FN(stand_in_copy)));
  add("aten::resize_", Kernel::makeFromBoxedFunction<run_resize>());
  add("aten::record_stream", Kernel([](at::Tensor& /*tensor*/, at::Stream /*stream*/) {}));
  // set_data() moves a tensor between the CPU and a GPU, but knows no other device.
  add("aten::_has_compatible_shallow_copy_type",
      Kernel([](const at::Tensor& /*tensor*/, const at::Tensor& /*other*/) { return true; }));
  add("aten::convolution", Kernel::makeFromBoxedFunction<run_on_host>());
  add("aten::convolution_backward", Kernel::makeFromBoxedFunction<run_on_host>());
  // The other operations are composed of these.
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const auto operation = dispatcher.findSchema(name);
    if (!operation || !name.name.starts_with("aten::") ||
        !operation->hasKernelForDispatchKey(c10::DispatchKey::CPU))
      continue;
    add(c10::toString(name), kViews.contains(name.name) ? Kernel::makeFromBoxedFunction<run_as_it_is>()
                                                        : Kernel::makeFromBoxedFunction<run_on_host>());
  }
}

}  // namespace calotype::test
