#include "core/kernels/lanes.h"
#include "core/kernels/tiles.h"

namespace calotype::kernels {
namespace {

// Ten sums, four lanes of a panel and two factors fill the registers.
constexpr int64_t kStripRows = kPairedTileRows;
constexpr int64_t kGroup = kStripRows * kLanes;

// A strip is a lane of its rows' units, a lane of their corrections, and a group [kStripRows, kLanes]
// for each kLanes columns.
constexpr int64_t kStripHead = 2 * kLanes;

int64_t strip_values(int64_t depth) {
  return kStripHead + depth * kStripRows;
}

int64_t paired_depth(int64_t depth) {
  return depth / kLanes * kLanes;
}

/// Neighbours are often alike, so that their products would pile up in the sums. Both factors therefore
/// change the sign of one value in every other pair.
constexpr Lanes kSigns = {1, 1, 1, -1, 1, 1, 1, -1};

/// The larger of `units` and the power of two at or below |x|, which is infinite if x is not finite.
Lanes grown(Lanes units, Lanes x) {
  const LaneBits power = std::bit_cast<LaneBits>(x) & 0x7F800000;
  const auto bits = std::bit_cast<LaneBits>(units);
  return std::bit_cast<Lanes>(bits < power ? power : bits);
}

Lanes inverse(Lanes units) {
  return units > 0 ? 1 / units : Lanes{};
}

/// Scales kLanes vectors, which are neighbours in depth, and takes their pairs' products off `corrections`.
template <class Read, class Write>
Lanes scale_group(Lanes scales, Lanes corrections, Read read, Write write) {
  std::array<Lanes, kLanes> x;
  for (int64_t k = 0; k < kLanes; ++k) x[k] = read(k) * (scales * kSigns[k]);
  for (int64_t k = 0; k < kLanes; ++k) write(k, x[k]);
  return corrections - ((x[0] * x[1] + x[2] * x[3]) + (x[4] * x[5] + x[6] * x[7]));
}

/// From dense rows, the last of which stands in for any that are missing.
[[gnu::noinline, gnu::flatten]] void pack_strip(Strided source, int64_t rows, int64_t depth, float* strip) {
  std::array<const float*, kStripRows> lines{};
  for (int64_t i = 0; i < kStripRows; ++i) lines[i] = source.from(i < rows ? i : rows - 1, 0).values;
  std::array<Lanes, kStripRows> scales{};
  for (int64_t k = 0; k < depth; k += kLanes) {
    for (int64_t i = 0; i < kStripRows; ++i) scales[i] = grown(scales[i], load(lines[i] + k));
  }
  for (int64_t i = 0; i < kStripRows; ++i) {
    const Lanes unit = folded(scales[i], [](Lanes a, Lanes b) { return grown(a, b); });
    strip[i] = unit[0];
    scales[i] = inverse(unit) * kSigns;
  }
  std::array<Lanes, kStripRows> products{};
  for (int64_t k = 0; k < depth; k += kLanes) {
    for (int64_t i = 0; i < kStripRows; ++i) {
      __builtin_prefetch(lines[i] + k + kStripRows * source.row_stride);
      const Lanes x = load(lines[i] + k) * scales[i];
      store(strip + kStripHead + k * kStripRows + i * kLanes, x);
      products[i] += x * __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6);
    }
  }
  for (int64_t i = 0; i < kStripRows; ++i) strip[kLanes + i] = sum(products[i]) / -2;
}

/// From dense columns, which it reads a few side by side, with a lane for each row. There are at least kLanes
/// rows.
[[gnu::noinline, gnu::flatten]] void pack_transposed_strips(Strided source, int64_t rows, int64_t depth,
                                                            float* space) {
  constexpr int64_t kMostBands = pieces(kBlockRows, kLanes);
  const int64_t bands = pieces(rows, kLanes);
  // The last band may overlap the one before it.
  const auto top = [&](int64_t band) { return band + 1 < bands ? band * kLanes : rows - kLanes; };
  const auto strip = [&](int64_t row) { return space + row / kStripRows * strip_values(depth); };
  std::array<Lanes, kMostBands> units{};
  for (int64_t k = 0; k < depth; k += kLanes) {
    for (int64_t band = 0; band < bands; ++band) {
      Lanes most = units[band];
      for (int64_t at = 0; at < kLanes; ++at) most = grown(most, load(source.from(top(band), k + at).values));
      units[band] = most;
    }
  }
  std::array<float*, kBlockRows> lines;
  for (int64_t row = 0; row < rows; ++row) lines[row] = strip(row) + kStripHead + row % kStripRows * kLanes;
  std::array<Lanes, kMostBands> scales;
  for (int64_t band = 0; band < bands; ++band) scales[band] = inverse(units[band]);
  std::array<Lanes, kMostBands> corrections{};
  for (int64_t k = 0; k < depth; k += kLanes) {
    for (int64_t band = 0; band < bands; ++band) {
      std::array<float, kLanes * kLanes> square;
      corrections[band] = scale_group(
          scales[band], corrections[band],
          [&](int64_t at) { return load(source.from(top(band), k + at).values); },
          [&](int64_t at, Lanes x) { store(&square[at * kLanes], x); });
      transpose_square(square.data(), kLanes,
                       [&](int64_t i, Lanes x) { store(lines[top(band) + i] + k * kStripRows, x); });
    }
  }
  for (int64_t band = 0; band < bands; ++band) {
    for (int64_t i = 0, row = top(band); i < kLanes; ++i, ++row) {
      strip(row)[row % kStripRows] = units[band][i];
      strip(row)[kLanes + row % kStripRows] = corrections[band][i];
    }
  }
}

/// The same for fewer rows, by way of a copy.
[[gnu::noinline]] void pack_few_transposed(Strided source, int64_t rows, int64_t depth, float* space) {
  std::array<float, kLanes * kBlockDepth> copy;
  for (int64_t at = 0; at < kLanes * depth; ++at)
    copy[at] = at % kLanes < rows ? *source.from(at % kLanes, at / kLanes).values : 0;
  pack_transposed_strips({copy.data(), 1, kLanes}, kLanes, depth, space);
}

using Sums = std::array<Lanes, kStripRows>;

/// Adds to a tile's sums, for its plain columns b and its paired columns c:
///   plain += a0 b0 + a1 b1,  paired += (a0 + c1) (a1 + c0).
/// It needs every register, and compilers spill some. Meanwhile it fetches the lines from `ahead` on.
void sum_tile(const float* groups, const float* panel, int64_t depth, Sums& plain, Sums& paired,
              [[maybe_unused]] const float*& ahead) {
#ifdef __x86_64__
  // clang-format off
#define CALOTYPE_ROW(i)                                                    \
  "vbroadcastss 32*" #i "+4*\\k(%[a]), %%ymm14\n"                          \
  "vbroadcastss 32*" #i "+4*\\k+4(%[a]), %%ymm15\n"                        \
  "vfmadd231ps %%ymm10, %%ymm14, %[plain" #i "]\n"                         \
  "vfmadd231ps %%ymm12, %%ymm15, %[plain" #i "]\n"                         \
  "vaddps %%ymm13, %%ymm14, %%ymm14\n"                                     \
  "vaddps %%ymm11, %%ymm15, %%ymm15\n"                                     \
  "vfmadd231ps %%ymm14, %%ymm15, %[paired" #i "]\n"
  asm(".p2align 6\n"
      "1:\n"
      ".irp k, 0, 2, 4, 6\n"
      "vmovups 64*\\k(%[b]), %%ymm10\n"     // b0
      "vmovups 64*\\k+32(%[b]), %%ymm11\n"  // c0
      "vmovups 64*\\k+64(%[b]), %%ymm12\n"  // b1
      "vmovups 64*\\k+96(%[b]), %%ymm13\n"  // c1
      CALOTYPE_ROW(0) CALOTYPE_ROW(1) CALOTYPE_ROW(2) CALOTYPE_ROW(3) CALOTYPE_ROW(4)
      ".endr\n"
      "prefetcht1 (%[ahead])\n"
      "add $64, %[ahead]\n"
      "add $160, %[a]\n"
      "add $512, %[b]\n"
      "cmp %[end], %[b]\n"
      "jne 1b\n"
      : [ahead] "+&r"(ahead), [a] "+&r"(groups), [b] "+&r"(panel),
        [plain0] "+x"(plain[0]), [paired0] "+x"(paired[0]),
        [plain1] "+x"(plain[1]), [paired1] "+x"(paired[1]),
        [plain2] "+x"(plain[2]), [paired2] "+x"(paired[2]),
        [plain3] "+x"(plain[3]), [paired3] "+x"(paired[3]),
        [plain4] "+x"(plain[4]), [paired4] "+x"(paired[4])
      : [end] "r"(panel + depth * kTileColumns)
      : "cc", "memory", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
#undef CALOTYPE_ROW
  // clang-format on
#else
  for (int64_t k = 0; k < depth; k += 2, panel += 2 * kTileColumns) {
    for (int64_t i = 0; i < kStripRows; ++i) {
      const float* a = groups + k / kLanes * kGroup + i * kLanes + k % kLanes;
      plain[i] = plain[i] + a[0] * load(panel) + a[1] * load(panel + 2 * kLanes);
      paired[i] += (a[0] + load(panel + 3 * kLanes)) * (a[1] + load(panel + kLanes));
    }
  }
#endif
}

/// A tile for each strip, while one panel stays in the first cache.
[[gnu::noinline, gnu::flatten]] void fill_column(const float* strip, int64_t rows, const float* panel,
                                                 int64_t depth, const float* ahead, const Target& corner) {
  const float* head = panel - kTileColumns;
  const int64_t stride = corner.row_stride;
  const bool has_start = corner.start != nullptr;
  static constexpr std::array<float, kTileColumns> kZeros{};
  Target target = has_start ? corner : Target{corner.values, stride, kZeros.data(), 0};
  for (; rows > 0; rows -= kStripRows, strip += strip_values(depth)) {
    Sums plain{};
    Sums paired;
    for (int64_t i = 0; i < kStripRows; ++i) {
      __builtin_prefetch(target.values + i * stride + kLanes, 1);
      paired[i] = strip[kLanes + i] + load(head + kLanes);
    }
    sum_tile(strip + kStripHead, panel, depth, plain, paired, ahead);
    const Lanes units = load(head);
#pragma GCC unroll 5
    for (int64_t i = 0; i < kStripRows; ++i, target.values += stride, target.start += target.start_stride) {
      if (i >= rows) break;
      const float unit = strip[i];
      const std::array sums = {plain[i] * unit + load(target.start),
                               paired[i] * units * unit + load(target.start + kLanes)};
      store(target.values, sums[0]);
      store(target.values + kLanes, sums[1]);
    }
  }
}

}  // namespace

[[gnu::flatten]] void balance_panels(const Panels& block, float* values) {
  const int64_t depth = paired_depth(block.depth);
  for (int64_t count = block.columns / kTileColumns; count > 0; --count, values += block.panel_stride) {
    Lanes units{};
#pragma GCC unroll 8
    for (int64_t k = 0; k < depth; ++k) units = grown(units, load(values + k * kTileColumns + kLanes));
    const Lanes scales = inverse(units);
    Lanes corrections{};
    for (int64_t k = 0; k < depth; k += kLanes) {
      const auto row = [&](int64_t at) { return values + (k + at) * kTileColumns; };
      const auto write = [&](int64_t at, Lanes x) {
        if (kSigns[at] < 0) store(row(at), -load(row(at)));
        store(row(at) + kLanes, x);
      };
      corrections =
          scale_group(scales, corrections, [&](int64_t at) { return load(row(at) + kLanes); }, write);
    }
    store(values - kTileColumns, units);
    store(values - kLanes, corrections);
  }
}

void multiply_in_pairs(Strided left, int64_t rows, const Panels& right, const Target& target, float* space,
                       Ahead ahead) {
  // What is left over of a group or a panel is multiplied plainly.
  const int64_t depth = paired_depth(right.depth);
  const int64_t columns = depth > 0 ? right.columns / kTileColumns * kTileColumns : 0;
  if (columns < right.columns)
    multiply_plainly(left, rows, right.part(0, right.depth, columns, right.columns), target.from(0, columns),
                     space);
  if (columns == 0) return;

  const bool is_transposed = left.column_stride != 1;
  if (is_transposed) (rows < kLanes ? pack_few_transposed : pack_transposed_strips)(left, rows, depth, space);
  for (int64_t row = 0; row < rows && !is_transposed; row += kStripRows)
    pack_strip(left.from(row, 0), rows - row, depth, space + row / kStripRows * strip_values(depth));
  const float* panel = right.values;
  const int64_t share = ahead.count / columns;
  for (int64_t column = 0; column < columns; column += kTileColumns, panel += right.panel_stride) {
    const float* fetched =
        share > 0 ? ahead.values + share * column : panel + right.panel_stride - kTileColumns;
    fill_column(space, rows, panel, depth, fetched, target.from(0, column));
  }
  if (depth < right.depth)
    multiply_plainly(left.from(0, depth), rows, right.part(depth, kLanes, 0, columns), target.added_to(),
                     nullptr);
}

}  // namespace calotype::kernels
