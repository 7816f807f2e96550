#include "core/curves/step_scanner.h"

#include <charconv>

#include "core/curves/curve.h"

// The newline that ends a line belongs to no token, so no loop here needs another bound.
namespace calotype {
namespace {

constexpr int kExactDigits = 15;  ///< fit a double's 53 bits
constexpr int kDeepestSkipped = 8;
constexpr double kPowersOfTen[kExactDigits + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/// Appends the digits at `at` to `digits`, which may wrap, and returns where they end.
inline const char* take_digits(const char* at, uint64_t& digits) {
  for (unsigned digit = 0; (digit = static_cast<unsigned char>(*at) - unsigned{'0'}) < 10; ++at)
    digits = 10 * digits + digit;
  return at;
}

/// Without a call, where the first letters decide.
inline bool comes_after(std::string_view key, std::string_view before) {
  if (key.empty() || before.empty()) return !key.empty();
  return key[0] != before[0] ? key[0] > before[0] : key > before;
}

}  // namespace

inline bool StepScanner::skip(char letter) {
  if (*at_ != letter) return false;
  ++at_;
  return true;
}

inline bool StepScanner::skip(std::string_view text) {
  if (!std::string_view(at_, end_).starts_with(text)) return false;
  at_ += text.size();
  return true;
}

[[gnu::always_inline]] inline bool StepScanner::read_number(double& value) {
  const bool is_negative = *at_ == '-';
  const char* first = is_negative ? at_ + 1 : at_;
  uint64_t digits = 0;
  const char* point = take_digits(first, digits);
  if (point == first || (*first == '0' && point > first + 1)) return false;
  const char* end = *point == '.' ? take_digits(point + 1, digits) : point;
  if (end == point + 1) return false;
  const ptrdiff_t decimals = end == point ? 0 : end - point - 1;
  if (point - first + decimals > kExactDigits || *end == 'e' || *end == 'E') {
    const auto [stop, error] = std::from_chars(at_, end_, value);
    at_ = stop;
    return error == std::errc();
  }
  // Both are exact, so their quotient is rounded correctly (Clinger's fast path). The integer -0 is 0.
  value = static_cast<double>(static_cast<int64_t>(digits));
  if (decimals > 0) value /= kPowersOfTen[decimals];
  if (is_negative && (digits != 0 || decimals > 0)) value = -value;
  at_ = end;
  return true;
}

inline bool StepScanner::read_whole(int64_t& value) {
  uint64_t digits = 0;
  const char* end = take_digits(at_, digits);
  if (end == at_ || end - at_ > kExactDigits || (*at_ == '0' && end > at_ + 1)) return false;
  value = static_cast<int64_t>(digits);
  at_ = end;
  return true;
}

inline bool StepScanner::read_text(std::string_view& text) {
  if (!skip('"')) return false;
  const char* end = at_;
  while (static_cast<signed char>(*end) >= ' ' && *end != '"' && *end != '\\') ++end;
  text = {at_, end};
  at_ = end;
  return skip('"');
}

template <class ReadValue>
bool StepScanner::read_members(const ReadValue& read_value) {
  std::string_view before;  // keys must rise, which rules out repeated ones
  do {
    std::string_view key;
    if (!read_text(key) || !comes_after(key, before) || !skip(':') || !read_value(key)) return false;
    before = key;
  } while (skip(','));
  return skip('}');
}

bool StepScanner::read_list(std::vector<LossBin>& bins) {
  bins.clear();
  if (!skip('[')) return false;
  if (skip(']')) return true;
  do {
    LossBin& bin = bins.emplace_back();
    if (*at_ == 'n' && skip("null")) continue;
    if (!read_number(bin.sum)) return false;
    bin.count = 1;
  } while (skip(','));
  return skip(']');
}

bool StepScanner::read_noise() {
  std::vector<LossBin>& bins = event_.bins[kLossByNoise];
  if (!skip(R"({"count":)") || !read_list(counts_) || !skip(R"(,"mean":)") || !read_list(bins)) return false;
  if (bins.size() != counts_.size()) return false;
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    if (counts_[bin].count == 0) return false;
    if (bins[bin].count != 0) bins[bin] = {bins[bin].sum * counts_[bin].sum, counts_[bin].sum};
  }
  return skip('}');
}

bool StepScanner::read_metrics() {
  size_t count = 0;
  const auto read_metric = [&](std::string_view name) {
    if (*at_ == 'n' && skip("null")) return true;
    if (count == event_.metrics.size()) event_.metrics.emplace_back();
    auto& [known, value] = event_.metrics[count];
    ++count;
    if (known != name) known = name;
    return read_number(value);
  };
  const bool is_read = skip('{') && read_members(read_metric);
  event_.metrics.resize(count);
  return is_read;
}

bool StepScanner::skip_value(int depth) {
  if (depth > kDeepestSkipped) return false;
  if (skip('{')) return skip('}') || read_members([&](std::string_view) { return skip_value(depth + 1); });
  if (skip('[')) {
    if (skip(']')) return true;
    do {
      if (!skip_value(depth + 1)) return false;
    } while (skip(','));
    return skip(']');
  }
  std::string_view text;
  double number = 0;
  return *at_ == '"' ? read_text(text) : skip("null") || skip("true") || skip("false") || read_number(number);
}

bool StepScanner::read_field(std::string_view key) {
  if (key == "step") return read_whole(event_.step);
  if (key == "samples_seen") return read_number(event_.samples_seen);
  if (key == "loss_by_noise") return read_noise();
  if (key == "loss_by_frame") return read_list(event_.bins[kLossByFrame]);
  if (key == "accuracy_by_share") return read_list(event_.bins[kAccuracyByShare]);
  if (key == "copying_by_share") return read_list(event_.bins[kCopyingByShare]);
  if (key == "samples_by_share") return read_list(fractions_);
  return key != "type" && key != "time" && key != "attempt" && skip_value(0);
}

[[gnu::flatten]] const RunEvent* StepScanner::scan(std::string_view line) {
  if (!line.ends_with('\n')) return nullptr;
  at_ = line.data();
  end_ = at_ + line.size();
  if (!skip(R"({"type":"step","time":)") || !read_number(event_.time)) return nullptr;
  if (!skip(R"(,"attempt":)") || !read_whole(event_.attempt) || !skip(',')) return nullptr;

  event_.step = -1;
  event_.samples_seen = 0;
  for (std::vector<LossBin>& bins : event_.bins) bins.clear();
  fractions_.clear();
  bool has_metrics = false;
  const bool is_read = read_members([&](std::string_view key) {
    if (key != "metrics") return read_field(key);
    has_metrics = true;
    return read_metrics();
  });
  if (!is_read || at_ + 1 != end_ || !has_metrics) return nullptr;
  if (event_.step < 0 || event_.step > StepSeries::kHighestStep) return nullptr;
  for (const BinKind kind : {kAccuracyByShare, kCopyingByShare}) weigh_bins(event_.bins[kind], fractions_);
  return &event_;
}

}  // namespace calotype
