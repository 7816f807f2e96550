#include "core/nn/kept_panels.h"

#include <sys/mman.h>

#include "core/nn/fusing.h"
#include "core/nn/threads.h"

namespace calotype::fused {
namespace {

constexpr int64_t kColumnsAtOnce = 64;

thread_local KeptPanels* innermost = nullptr;

/// In huge pages, which are quicker to fault in.
void* mapped_space(int64_t bytes) {
  void* space =
      ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (space != MAP_FAILED) ::madvise(space, bytes, MADV_HUGEPAGE);
  return space;
}

kernels::Panels packed_transpose(const Tensor& weight, bool is_paired, float* space) {
  const auto panels = kernels::Panels::laid_out(weight.size(1), weight.size(0), is_paired, space);
  const kernels::Strided source = factor_of(weight).transposed();
  in_parallel(kernels::pieces(panels.columns, kColumnsAtOnce), panels.depth * kColumnsAtOnce,
              [&](int64_t task) {
                const int64_t column = task * kColumnsAtOnce;
                panels.part(0, panels.depth, column, kColumnsAtOnce).fill(source.from(0, column));
              });
  return panels;
}

}  // namespace

KeptPanels::KeptPanels(int64_t most_bytes)
    : outer_(std::exchange(innermost, this)), most_bytes_(most_bytes), space_(MAP_FAILED) {}

KeptPanels::~KeptPanels() {
  innermost = outer_;
  if (space_ != MAP_FAILED) ::munmap(space_, most_bytes_);
}

std::optional<kernels::Panels> KeptPanels::of(const Tensor& weight, bool is_paired) {
  return innermost != nullptr ? innermost->use(weight, is_paired) : std::nullopt;
}

std::optional<kernels::Panels> KeptPanels::use(const Tensor& weight, bool is_paired) {
  Entry& entry = entries_[{Identity(weight.getIntrusivePtr()), is_paired}];
  if (entry.uses == 0) {
    std::erase_if(entries_,
                  [](const auto& other) { return other.first.first.expired() && !other.second.panels; });
  }
  if (entry.panels || entry.uses++ < kUsesBeforeKeeping) return entry.panels;
  const int64_t values = kernels::Panels::packed_values(weight.size(1), weight.size(0));
  const int64_t bytes = bytes_ + values * weight.element_size();
  if (bytes > most_bytes_) return std::nullopt;
  if (space_ == MAP_FAILED) space_ = mapped_space(most_bytes_);
  if (space_ == MAP_FAILED) return std::nullopt;
  entry.panels =
      packed_transpose(weight, is_paired, static_cast<float*>(space_) + bytes_ / weight.element_size());
  bytes_ = bytes;
  return entry.panels;
}

}  // namespace calotype::fused
