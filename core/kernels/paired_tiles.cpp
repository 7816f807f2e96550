#include "core/kernels/lanes.h"
#include "core/kernels/tiles.h"

namespace calotype::kernels {
namespace {

// Ten sums, four lanes of a panel and two factors fill the registers.
constexpr int64_t kStripRows = kPairedTileRows;
constexpr int64_t kGroup = kStripRows * kLanes;

// A strip is a lane of its rows' units, a lane of their corrections for each half of a panel, and a group
// [kStripRows, kLanes] for each kLanes columns.
constexpr int64_t kStripHead = 3 * kLanes;

/// For the low and the high half of a panel. Of a group's four pairs, the high half takes the first and the
/// third by Winograd's rule, and the low half the others.
using Halves = std::array<Lanes, 2>;

int64_t strip_values(int64_t depth) {
  return kStripHead + depth * kStripRows;
}

int64_t paired_depth(int64_t depth) {
  return depth / kLanes * kLanes;
}

/// Neighbours are often alike, so that their products would pile up in the sums. Both factors therefore
/// change the sign of one value in every other pair of a half.
constexpr Lanes kSigns = {1, 1, 1, 1, 1, -1, 1, -1};

/// Of the values that have passed through each lane.
class Sizes {
 public:
  Sizes() = default;
  explicit Sizes(Lanes x)
      : total_(std::bit_cast<Lanes>(std::bit_cast<LaneBits>(x) & 0x7FFFFFFF)), largest_(total_) {}

  /// Of kLanes vectors.
  template <class Read>
  static Sizes of_group(Read read) {
    const auto pair = [&](int64_t k) { return Sizes(read(k)) + Sizes(read(k + 1)); };
    return (pair(0) + pair(2)) + (pair(4) + pair(6));
  }

  Sizes operator+(const Sizes& other) const {
    return {total_ + other.total_, larger(largest_, other.largest_)};
  }
  /// Of all lanes, in each of them.
  Sizes together() const {
    return {all(sum(total_)), folded(largest_, [](Lanes a, Lanes b) { return larger(a, b); })};
  }

  /// A power of two near total^(3/8) largest^(5/8). That is near the length of dense and of sparse values
  /// alike, and needs no squares that could overflow. It is infinite if a value is not finite.
  Lanes units() const {
    constexpr uint32_t kExponent = 0x7F800000;
    const auto total = std::bit_cast<LaneBits>(total_);
    const LaneBits mean =
        total >= kExponent ? total : total / 8 * 3 + std::bit_cast<LaneBits>(largest_) / 8 * 5;
    return std::bit_cast<Lanes>(mean & kExponent);
  }

 private:
  Sizes(Lanes total, Lanes largest) : total_(total), largest_(largest) {}

  Lanes total_{};
  Lanes largest_{};
};

Lanes inverse(Lanes units) {
  return units > 0 ? 1 / units : Lanes{};
}

/// Scales kLanes vectors, which are neighbours in depth, and takes their pairs' products off `corrections`.
template <class Read, class Write>
Halves scale_group(Lanes scales, const Halves& corrections, Read read, Write write) {
  std::array<Lanes, kLanes> x;
  for (int64_t k = 0; k < kLanes; ++k) x[k] = read(k) * (scales * kSigns[k]);
  for (int64_t k = 0; k < kLanes; ++k) write(k, x[k]);
  return {corrections[0] - (x[2] * x[3] + x[6] * x[7]), corrections[1] - (x[0] * x[1] + x[4] * x[5])};
}

/// From dense rows, the last of which stands in for any that are missing.
[[gnu::noinline, gnu::flatten]] void pack_strip(Strided source, int64_t rows, int64_t depth, float* strip) {
  std::array<const float*, kStripRows> lines{};
  for (int64_t i = 0; i < kStripRows; ++i) lines[i] = source.from(i < rows ? i : rows - 1, 0).values;
  std::array<Sizes, kStripRows> sizes;
  for (int64_t k = 0; k < depth; k += kLanes) {
    for (int64_t i = 0; i < kStripRows; ++i) sizes[i] = sizes[i] + Sizes(load(lines[i] + k));
  }
  std::array<Lanes, kStripRows> scales{};
  for (int64_t i = 0; i < kStripRows; ++i) {
    const Lanes unit = sizes[i].together().units();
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
  for (int64_t i = 0; i < kStripRows; ++i) {
    strip[kLanes + i] = -(products[i][2] + products[i][6]);
    strip[2 * kLanes + i] = -(products[i][0] + products[i][4]);
  }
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
  std::array<Sizes, kMostBands> sizes;
  for (int64_t k = 0; k < depth; k += kLanes) {
    for (int64_t band = 0; band < bands; ++band)
      sizes[band] = sizes[band] +
                    Sizes::of_group([&](int64_t at) { return load(source.from(top(band), k + at).values); });
  }
  std::array<float*, kBlockRows> lines;
  for (int64_t row = 0; row < rows; ++row) lines[row] = strip(row) + kStripHead + row % kStripRows * kLanes;
  std::array<Lanes, kMostBands> units;
  std::array<Lanes, kMostBands> scales;
  for (int64_t band = 0; band < bands; ++band) {
    units[band] = sizes[band].units();
    scales[band] = inverse(units[band]);
  }
  std::array<Halves, kMostBands> corrections{};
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
      float* head = strip(row) + row % kStripRows;
      head[0] = units[band][i];
      head[kLanes] = corrections[band][0][i];
      head[2 * kLanes] = corrections[band][1][i];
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

/// Adds to a tile's sums. For each pair, with b in one half of the panel and c in the other:
///   plain += a0 b0 + a1 b1,  paired += (a0 + c1) (a1 + c0).
/// The halves take turns, or a plain sum's two multiply-adds would wait for each other. The panel's loads are
/// spread among the rows, up to one pair beyond its end, and that takes every register. Meanwhile it fetches
/// the lines from `ahead` on.
void sum_tile(const float* groups, const float* panel, int64_t depth, Sums& low, Sums& high,
              [[maybe_unused]] const float*& ahead) {
#ifdef __x86_64__
  // clang-format off
  // Registers 10 to 15 hold b0, c0, b1, c1, a0 and a1. `at` is the plain half's offset in bytes.
#define CALOTYPE_A0(k, i) "vbroadcastss 32*" #i "+4*" #k "(%[a]), %%ymm14\n"
#define CALOTYPE_A1(k, i) "vbroadcastss 32*" #i "+4*" #k "+4(%[a]), %%ymm15\n"
#define CALOTYPE_PANEL(k, at, to) "vmovups 64*(" #k ")+" #at "(%[b]), %%ymm" #to "\n"
#define CALOTYPE_ADD(from, to) "vaddps %%ymm" #from ", %%ymm" #to ", %%ymm" #to "\n"
#define CALOTYPE_FMA(x, y, sum) "vfmadd231ps %%ymm" #x ", %%ymm" #y ", %[" #sum "]\n"
#define CALOTYPE_ROW(k, i, plain, paired)                                                              \
  CALOTYPE_A0(k, i) CALOTYPE_A1(k, i) CALOTYPE_FMA(10, 14, plain##i) CALOTYPE_FMA(12, 15, plain##i)    \
  CALOTYPE_ADD(13, 14) CALOTYPE_ADD(11, 15) CALOTYPE_FMA(14, 15, paired##i)
#define CALOTYPE_PAIR(k, at, plain, paired, meanwhile)                                                 \
  CALOTYPE_A0(k, 0) CALOTYPE_FMA(10, 14, plain##0) CALOTYPE_A1(k, 0) CALOTYPE_PANEL((k)+1, at, 12)     \
  CALOTYPE_FMA(12, 15, plain##0) CALOTYPE_ADD(13, 14) CALOTYPE_ADD(11, 15)                             \
  CALOTYPE_FMA(14, 15, paired##0)                                                                      \
  CALOTYPE_ROW(k, 1, plain, paired)                                                                    \
  CALOTYPE_ROW(k, 2, plain, paired)                                                                    \
  CALOTYPE_ROW(k, 3, plain, paired) meanwhile                                                          \
  CALOTYPE_A0(k, 4) CALOTYPE_A1(k, 4) CALOTYPE_FMA(10, 14, plain##4) CALOTYPE_ADD(13, 14)              \
  CALOTYPE_PANEL((k)+3, at, 13) CALOTYPE_FMA(12, 15, plain##4) CALOTYPE_ADD(11, 15)                    \
  CALOTYPE_PANEL((k)+2, 32-(at), 10) CALOTYPE_FMA(14, 15, paired##4) CALOTYPE_PANEL((k)+2, at, 11)
  asm(CALOTYPE_PANEL(0, 0, 10) CALOTYPE_PANEL(0, 32, 11) CALOTYPE_PANEL(1, 32, 13)
      ".p2align 4\n"
      "1:\n"
      CALOTYPE_PAIR(0, 0, low, high, "prefetcht1 (%[ahead])\n add $64, %[ahead]\n")
      CALOTYPE_PAIR(2, 32, high, low, "")
      CALOTYPE_PAIR(4, 0, low, high, "")
      CALOTYPE_PAIR(6, 32, high, low, "")
      "add $160, %[a]\n"
      "add $512, %[b]\n"
      "cmp %[end], %[b]\n"
      "jne 1b\n"
      : [ahead] "+&r"(ahead), [a] "+&r"(groups), [b] "+&r"(panel),
        [low0] "+x"(low[0]), [high0] "+x"(high[0]),
        [low1] "+x"(low[1]), [high1] "+x"(high[1]),
        [low2] "+x"(low[2]), [high2] "+x"(high[2]),
        [low3] "+x"(low[3]), [high3] "+x"(high[3]),
        [low4] "+x"(low[4]), [high4] "+x"(high[4])
      : [end] "r"(panel + depth * kTileColumns)
      : "cc", "memory", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
#undef CALOTYPE_PAIR
#undef CALOTYPE_ROW
#undef CALOTYPE_FMA
#undef CALOTYPE_ADD
#undef CALOTYPE_PANEL
#undef CALOTYPE_A1
#undef CALOTYPE_A0
  // clang-format on
#else
  for (int64_t k = 0; k < depth; k += 2, panel += 2 * kTileColumns) {
    const bool is_low_plain = k % 4 == 0;
    Sums& plain = is_low_plain ? low : high;
    Sums& paired = is_low_plain ? high : low;
    const float* b = is_low_plain ? panel : panel + kLanes;
    const float* c = is_low_plain ? panel + kLanes : panel;
    for (int64_t i = 0; i < kStripRows; ++i) {
      const float* a = groups + k / kLanes * kGroup + i * kLanes + k % kLanes;
      plain[i] = plain[i] + a[0] * load(b) + a[1] * load(b + kTileColumns);
      paired[i] += (a[0] + load(c + kTileColumns)) * (a[1] + load(c));
    }
  }
#endif
}

/// A tile for each strip, while one panel stays in the first cache.
[[gnu::noinline, gnu::flatten]] void fill_column(const float* strip, int64_t rows, const float* panel,
                                                 int64_t depth, const float* ahead, const Target& corner) {
  const float* units = panel - kPanelHead;
  const float* corrections = units + kTileColumns;
  const int64_t stride = corner.row_stride;
  const bool has_start = corner.start != nullptr;
  static constexpr std::array<float, kTileColumns> kZeros{};
  Target target = has_start ? corner : Target{corner.values, stride, kZeros.data(), 0};
  for (; rows > 0; rows -= kStripRows, strip += strip_values(depth)) {
    Sums low;
    Sums high;
    for (int64_t i = 0; i < kStripRows; ++i) {
      __builtin_prefetch(target.values + i * stride + kLanes, 1);
      low[i] = strip[kLanes + i] + load(corrections);
      high[i] = strip[2 * kLanes + i] + load(corrections + kLanes);
    }
    sum_tile(strip + kStripHead, panel, depth, low, high, ahead);
    const Halves scales = {load(units), load(units + kLanes)};
#pragma GCC unroll 5
    for (int64_t i = 0; i < kStripRows; ++i, target.values += stride, target.start += target.start_stride) {
      if (i >= rows) break;
      const float unit = strip[i];
      const std::array sums = {low[i] * scales[0] * unit + load(target.start),
                               high[i] * scales[1] * unit + load(target.start + kLanes)};
      store(target.values, sums[0]);
      store(target.values + kLanes, sums[1]);
    }
  }
}

}  // namespace

[[gnu::flatten]] void balance_panels(const Panels& block, float* values) {
  const int64_t depth = paired_depth(block.depth);
  for (int64_t count = block.columns / kTileColumns; count > 0; --count, values += block.panel_stride) {
#pragma GCC unroll 2
    for (int64_t half = 0; half < 2; ++half) {
      const auto row = [&](int64_t k) { return values + k * kTileColumns + half * kLanes; };
      Sizes sizes;
      for (int64_t k = 0; k < depth; k += kLanes)
        sizes = sizes + Sizes::of_group([&](int64_t at) { return load(row(k + at)); });
      const Lanes units = sizes.units();
      const Lanes scales = inverse(units);
      Halves corrections{};
      for (int64_t k = 0; k < depth; k += kLanes) {
        corrections = scale_group(
            scales, corrections, [&](int64_t at) { return load(row(k + at)); },
            [&](int64_t at, Lanes x) { store(row(k + at), x); });
      }
      store(row(0) - kPanelHead, units);
      store(row(0) - kTileColumns, corrections[half]);
    }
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
        share > 0 ? ahead.values + share * column : panel + right.panel_stride - kPanelHead;
    fill_column(space, rows, panel, depth, fetched, target.from(0, column));
  }
  if (depth < right.depth)
    multiply_plainly(left.from(0, depth), rows, right.part(depth, kLanes, 0, columns), target.added_to(),
                     nullptr);
}

}  // namespace calotype::kernels
