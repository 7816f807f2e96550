#include "core/nn/products.h"

#include <c10/core/CPUAllocator.h>

#include <algorithm>

#include "core/nn/fusing.h"
#include "core/nn/kept_panels.h"
#include "core/nn/threads.h"

namespace calotype::fused {
namespace {

using kernels::extent;
using kernels::kBlockDepth;
using kernels::kTileColumns;
using kernels::Panels;
using kernels::pieces;
using Term = Products::Term;

constexpr int64_t kSharedValues = 3 << 19;  // of packed right factors, which are to stay in the last cache
constexpr int64_t kSharedDepth = 4 * kBlockDepth;
constexpr int64_t kChunkRows = 140;  // in whole tiles, still one block
constexpr int64_t kFewestRowsToShare = 24;
constexpr int64_t kPackedValues = 384 * kBlockDepth;
constexpr int64_t kPartColumns = 64;
constexpr int64_t kProductsPerValue = 16;  // that take as long as a pass takes over one value

/// Where part `at` of `parts` starts, at a multiple of `unit`.
int64_t cut(int64_t at, int64_t parts, int64_t length, int64_t unit) {
  return std::min(length, pieces(length, unit) * at / parts * unit);
}

/// One term's work. The threads first pack its right factor together, and then take its rows. If the rows are
/// few, they take columns instead, and each packs its own.
class Job {
 public:
  static bool shares_panels(const Term& term) { return term.packed || term.rows >= kFewestRowsToShare; }
  static bool packs_together(const Term& term) { return shares_panels(term) && !term.packed; }

  Job(const Term& term, int64_t threads, float* space)
      : term_(term),
        panels_(term.packed.value_or(Panels::laid_out(term.depth, term.columns, term.is_paired, space))),
        packed_depth_(term.right.column_stride == 1 ? kBlockDepth : term.depth),
        blocks_(pieces(term.depth, packed_depth_)),
        bands_(std::min(pieces(term.columns, kTileColumns),
                        std::max(pieces(term.columns * std::max(packed_depth_, kBlockDepth), kPackedValues),
                                 pieces(threads, blocks_)))),
        chunks_(std::clamp<int64_t>(term.rows / kFewestRowsToShare, 1,
                                    pieces(term.rows, threads * kChunkRows) * threads)),
        parts_(pieces(term.columns, kPartColumns)),
        packing_(threads, packs_together(term) ? blocks_ * bands_ : 0),
        multiplying_(threads, shares_panels(term) ? chunks_ : parts_, shares_panels(term) ? parts_ : 1) {}

  void pack(int64_t thread) {
    packing_.work_through(thread, [&](int64_t task, int64_t /*first*/, int64_t /*end*/) {
      const int64_t k = task / bands_ * packed_depth_;
      const int64_t column = cut(task % bands_, bands_, term_.columns, kTileColumns);
      const int64_t end = cut(task % bands_ + 1, bands_, term_.columns, kTileColumns);
      panels_.part(k, packed_depth_, column, end - column).fill(term_.right.from(k, column));
    });
  }

  void multiply(int64_t thread, float* scratch) {
    multiplying_.work_through(thread, [&](int64_t task, int64_t first, int64_t end) {
      shares_panels(term_) ? multiply_rows(task, first * kPartColumns, (end - first) * kPartColumns, scratch)
                           : multiply_columns(task * kPartColumns, scratch);
    });
  }

 private:
  void multiply_rows(int64_t chunk, int64_t column, int64_t width, float* scratch) const {
    const int64_t unit = term_.is_paired ? kernels::kPairedTileRows : kernels::kTileRows;
    const int64_t row = cut(chunk, chunks_, term_.rows, unit);
    kernels::multiply(term_.left.from(row, 0), cut(chunk + 1, chunks_, term_.rows, unit) - row,
                      panels_.part(0, term_.depth, column, width), term_.target.from(row, column), scratch);
  }

  void multiply_columns(int64_t column, float* scratch) const {
    const int64_t width = extent(column, term_.columns, kPartColumns);
    // One strip does not repay a copy.
    const bool is_copied =
        term_.rows > kernels::kTileRows || term_.right.column_stride != 1 || width % kernels::kLanes != 0;
    kernels::Target target = term_.target.from(0, column);
    for (int64_t k = 0; k < term_.depth; k += kBlockDepth, target = target.added_to()) {
      const int64_t depth = extent(k, term_.depth, kBlockDepth);
      const kernels::Strided source = term_.right.from(k, column);
      const Panels block = is_copied ? Panels::laid_out(depth, width, /*is_paired=*/false, scratch)
                                     : Panels::as_it_lies(source, depth, width);
      if (is_copied) block.fill(source);
      kernels::multiply(term_.left.from(0, k), term_.rows, block, target, nullptr);
    }
  }

  Term term_;
  Panels panels_;
  int64_t packed_depth_;  // by one task: all of it, if that is how the factor lies in memory
  int64_t blocks_;
  int64_t bands_;
  int64_t chunks_;
  int64_t parts_;
  SharedTasks packing_;
  SharedTasks multiplying_;
};

/// Terms whose right factors fit the shared memory together.
class Wave {
 public:
  explicit Wave(int64_t threads) : threads_(threads) {}

  /// It may first have to run what it holds.
  void add(const Term& term) {
    thread_local const c10::DataPtr kShared = c10::GetCPUAllocator()->allocate(kSharedValues * sizeof(float));
    const int64_t values = Job::packs_together(term) ? Panels::packed_values(term.depth, term.columns) : 0;
    if (used_ + values > kSharedValues) run();
    jobs_.emplace_back(term, threads_, static_cast<float*>(kShared.get()) + used_);
    used_ += values;
  }

  void run() {
    if (jobs_.empty()) return;
    if (used_ > 0)
      on_threads(threads_, [&](int64_t thread) {
        for (Job& job : jobs_) job.pack(thread);
      });
    on_threads(threads_, [&](int64_t thread) {
      const ThreadScratch scratch(kernels::kLeftSpace);
      for (Job& job : jobs_) job.multiply(thread, scratch.values());
    });
    jobs_.clear();
    used_ = 0;
  }

 private:
  int64_t threads_;
  std::vector<Job> jobs_;
  int64_t used_ = 0;
};

/// A large term that is yet to be packed goes in slabs. Those that add to the same values are in different
/// waves.
void run_terms(const std::vector<Term>& terms) {
  int64_t size = 0;
  int64_t deepest = 0;
  for (const Term& term : terms) {
    size += term.rows * term.depth * term.columns;
    deepest = std::max(deepest, term.depth);
  }
  Wave wave(threads_for(size / kProductsPerValue));
  for (int64_t k = 0; k < deepest; k += kSharedDepth, wave.run()) {
    for (const Term& term : terms) {
      if (term.packed && k == 0) wave.add(term);
      if (term.packed || k >= term.depth) continue;
      const int64_t depth = extent(k, term.depth, kSharedDepth);
      const int64_t slabs = pieces(pieces(term.columns, kTileColumns),
                                   kSharedValues / Panels::packed_values(depth, kTileColumns));
      for (int64_t slab = 0; slab < slabs; ++slab) {
        const int64_t column = cut(slab, slabs, term.columns, kTileColumns);
        const kernels::Target target = term.target.from(0, column);
        wave.add({term.left.from(0, k), term.right.from(k, column), k == 0 ? target : target.added_to(),
                  term.rows, depth, cut(slab + 1, slabs, term.columns, kTileColumns) - column,
                  term.is_paired});
      }
    }
  }
}

}  // namespace

Tensor Products::add(const Tensor& left, const Tensor& right, const Tensor& bias) {
  Tensor result = at::empty({left.size(0), right.size(1)}, left.options());
  const float* start = bias.defined() ? bias.const_data_ptr<float>() : nullptr;
  first_terms_.push_back(term(left, right, {result.mutable_data_ptr<float>(), right.size(1), start}));
  return result;
}

Tensor Products::add_layer(const Tensor& left, const Tensor& weight, const Tensor& bias) {
  Tensor result = add(left, weight.t(), bias);
  first_terms_.back().packed = KeptPanels::of(weight, first_terms_.back().is_paired);
  return result;
}

void Products::add_term(const Tensor& left, const Tensor& right) {
  second_terms_.push_back(term(left, right, first_terms_.back().target.added_to()));
}

Tensor Products::add_column_sums(const Tensor& matrix) {
  static constexpr float kOne = 1;
  Tensor sums = at::empty({matrix.size(1)}, matrix.options());
  first_terms_.push_back({{&kOne, 0, 0},
                          factor_of(matrix),
                          {sums.mutable_data_ptr<float>()},
                          1,
                          matrix.size(0),
                          matrix.size(1)});
  return sums;
}

void Products::run() const {
  run_terms(first_terms_);
  run_terms(second_terms_);
}

Products::Term Products::term(const Tensor& left, const Tensor& right, const kernels::Target& target) const {
  const bool is_paired = may_pair_ && (left.stride(0) == 1 || left.stride(1) == 1) &&
                         kernels::repays_pairs(left.size(0), left.size(1), right.size(1));
  return {factor_of(left), factor_of(right), target, left.size(0), left.size(1), right.size(1), is_paired};
}

}  // namespace calotype::fused
