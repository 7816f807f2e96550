#pragma once

#include <map>
#include <optional>

#include "core/kernels/product.h"
#include "core/nn/module.h"

namespace calotype::fused {

/// While one lives, the weights that this thread's linear layers use again and again stay packed as the
/// kernels read them. They must not change meanwhile. Results are the same to the bit.
class KeptPanels {
 public:
  static constexpr int64_t kMostBytes = 512 << 20;
  /// Which leaves out an encoder's two prompts, and weights that are cast anew for each use.
  static constexpr int kUsesBeforeKeeping = 2;

  explicit KeptPanels(int64_t most_bytes = kMostBytes);
  KeptPanels(const KeptPanels&) = delete;
  KeptPanels& operator=(const KeptPanels&) = delete;
  ~KeptPanels();

  /// Of weight^T, if they are kept. Counts as a use.
  static std::optional<kernels::Panels> of(const Tensor& weight, bool is_paired);

  int64_t bytes() const { return bytes_; }

 private:
  /// A weak reference keeps the address from passing to another tensor.
  using Identity = c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
  struct Entry {
    int uses = 0;
    std::optional<kernels::Panels> panels;
  };

  std::optional<kernels::Panels> use(const Tensor& weight, bool is_paired);

  KeptPanels* outer_;
  int64_t most_bytes_;
  void* space_;  // for all of them. Only what is written takes memory
  int64_t bytes_ = 0;
  std::map<std::pair<Identity, bool>, Entry> entries_;
};

}  // namespace calotype::fused
