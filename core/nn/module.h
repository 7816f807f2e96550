#pragma once

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/formats/stored_tensor.h"

namespace calotype {

using at::Tensor;
using Tensors = std::vector<Tensor>;

/// How a parameter starts when no weights are loaded into it.
struct Init {
  enum class Kind { Constant, Normal, XavierUniform, Computed };
  Kind kind = Kind::Constant;
  double scale = 0;
  Tensor (*compute)(const Shape&) = nullptr;

  static Init constant(double value) { return {Kind::Constant, value}; }
  static Init normal(double deviation) { return {Kind::Normal, deviation}; }
  /// Of the parameter seen as a matrix, [shape[0], the rest].
  static Init xavier() { return {Kind::XavierUniform, 1}; }
  /// A fixed table, in fp32 on the CPU.
  static Init computed(Tensor (*table)(const Shape&)) { return {Kind::Computed, 0, table}; }
};

struct Parameter {
  Shape shape;
  Init init;
  bool is_buffer = false;   ///< stored with the weights, but never trained
  Tensor value;             ///< undefined until loaded or initialised
  bool is_frozen = false;   ///< left as it is, though its module is trained
  bool stays_fp32 = false;  ///< never rounded, packed or released with its block

  /// The value in the dtype that `x` is computed in. Gradients flow back to the stored dtype.
  Tensor like(const Tensor& x) const { return value.to(x.scalar_type()); }
};

struct NamedParameter {
  std::string name;
  Parameter* parameter;
};

/// Looks after a block's weights while the block runner works on it, when they do not simply stay in place.
class BlockKeeper {
 public:
  virtual ~BlockKeeper() = default;

  virtual void before_forward() = 0;
  virtual void after_forward() = 0;
  virtual void before_backward() = 0;
  /// The gradients of the block's parameters are complete.
  virtual void after_backward() = 0;
};

/// A tree of parameters under the names of a published checkpoint. Unlike torch::nn::Module it is built
/// without storage, so a model of any size can be described at no cost, then filled one tensor at a time
/// (weights.h).
class Module {
 public:
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  /// Parameters and buffers of the whole tree, in the order of their registration.
  std::vector<NamedParameter> parameters();
  int64_t parameter_count();
  /// Every module below this one, under its path.
  std::vector<std::pair<std::string, Module*>> descendants();
  /// Frees the storage.
  void unload();
  /// Sets Parameter::stays_fp32 throughout the tree.
  void keep_in_fp32();

  /// The modules of the tree that run through the block runner, in the order of their registration.
  std::vector<Module*> blocks();
  BlockKeeper* keeper() const { return keeper_; }
  void set_keeper(BlockKeeper* keeper) { keeper_ = keeper; }

 protected:
  Parameter& add_parameter(std::string name, Shape shape, Init init = {});
  Parameter& add_buffer(std::string name, Shape shape, Init init = {});

  /// `name` may hold dots: "blocks.3", "mlp.0".
  template <class Child, class... Arguments>
  Child& add(std::string name, Arguments&&... arguments) {
    auto child = std::make_unique<Child>(std::forward<Arguments>(arguments)...);
    Child& added = *child;
    children_.emplace_back(std::move(name), std::move(child));
    return added;
  }

  /// A child whose parameters are used only inside BlockRunner::run. Blocks do not nest.
  template <class Child, class... Arguments>
  Child& add_block(std::string name, Arguments&&... arguments) {
    Child& block = add<Child>(std::move(name), std::forward<Arguments>(arguments)...);
    static_cast<Module&>(block).is_block_ = true;
    return block;
  }

 private:
  void collect(const std::string& prefix, std::vector<NamedParameter>& found);

  std::list<std::pair<std::string, Parameter>> parameters_;
  std::vector<std::pair<std::string, std::unique_ptr<Module>>> children_;
  bool is_block_ = false;
  BlockKeeper* keeper_ = nullptr;
};

}  // namespace calotype
