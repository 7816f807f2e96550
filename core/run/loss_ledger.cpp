#include "core/run/loss_ledger.h"

#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr double kMemory = 64;
constexpr double kFewestToCompareWith = 3;
constexpr double kLargestScore = 6;

/// Under much noise the network has only the caption to go by, so a wrong one shows there, and it shows more
/// as the network learns to use captions. A broken picture shows at any level.
double evidence_weight(int64_t step, double level) {
  return std::pow(static_cast<double>(step), 2) * (std::pow(level, 4) + 0.02);
}

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

void LossLedger::Usual::add(double value, double weight) {
  if (weight <= 0) return;
  count = std::min(count + weight, kMemory);
  const double share = weight / count;
  const double error = value - mean;
  mean += share * error;
  variance = (1 - share) * (variance + share * error * error);
}

/// A few uses say little, so they are drawn toward 0.
SampleLoss LossLedger::Entry::loss() const {
  const auto count = static_cast<double>(uses);
  return {id, sum / weight * count / (count + 1), uses};
}

void LossLedger::add(int64_t step, uint64_t id, double level, double loss) {
  if (!std::isfinite(level) || !std::isfinite(loss)) return;
  head_.step = step;
  level = std::clamp(level, 0.0, 1.0);
  const double place = level * static_cast<double>(head_.levels.size() - 1);
  const size_t below = std::min(static_cast<size_t>(place), head_.levels.size() - 2);
  Usual& lower = head_.levels[below];
  Usual& upper = head_.levels[below + 1];
  const double nearness = place - static_cast<double>(below);  // to the upper
  const double share = upper.count == 0 ? 0 : lower.count == 0 ? 1 : nearness;
  const double mean = std::lerp(lower.mean, upper.mean, share);
  const double deviation = std::sqrt(std::lerp(lower.variance, upper.variance, share));

  if (std::lerp(lower.count, upper.count, nearness) >= kFewestToCompareWith && deviation > 0) {
    const double score = std::clamp((loss - mean) / deviation, -kLargestScore, kLargestScore);
    loss = mean + score * deviation;  // or one wild loss would hide all others for a while
    if (entries_.size() < kMostRecordedSamples || entries_.contains(id)) {
      Entry& entry = entries_.try_emplace(id, Entry{id}).first->second;
      const double weight = evidence_weight(step, level);
      entry.sum += weight * (score - head_.drift.mean);
      entry.weight += weight;
      ++entry.uses;
    }
    head_.drift.add(score, 1);
  }
  lower.add(loss, 1 - nearness);
  upper.add(loss, nearness);
}

std::optional<SampleLoss> LossLedger::find(uint64_t id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? std::nullopt : std::optional(found->second.loss());
}

std::vector<SampleLoss> LossLedger::highest(size_t count) const {
  std::vector<SampleLoss> losses;
  losses.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) losses.push_back(entry.loss());
  count = std::min(count, losses.size());
  std::ranges::partial_sort(losses, losses.begin() + static_cast<ptrdiff_t>(count), std::greater(),
                            [](const SampleLoss& loss) { return std::pair(loss.relative, loss.id); });
  losses.resize(count);
  return losses;
}

std::string LossLedger::bytes() const {
  std::vector<Entry> entries;
  entries.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) entries.push_back(entry);
  std::ranges::sort(entries, {}, &Entry::id);  // so that a resumed run writes what an unbroken one does
  std::string bytes(bytes_of(head_));
  for (const Entry& entry : entries) bytes += bytes_of(entry);
  return bytes;
}

std::optional<LossLedger> LossLedger::read(const fs::path& file) {
  if (!fs::exists(file)) return std::nullopt;
  const std::string bytes = read_file(file);
  LossLedger ledger;
  if (!bytes.starts_with(bytes_of(ledger.head_.mark)) || bytes.size() < sizeof(Head) ||
      (bytes.size() - sizeof(Head)) % sizeof(Entry) != 0) {
    throw InputError(cat(printable(file.string()),
                         " is damaged, or of a later Calotype. Resuming the run writes it anew."));
  }
  std::memcpy(&ledger.head_, bytes.data(), sizeof(Head));
  for (size_t at = sizeof(Head); at < bytes.size(); at += sizeof(Entry)) {
    Entry entry;
    std::memcpy(&entry, bytes.data() + at, sizeof entry);
    if (std::isfinite(entry.loss().relative)) ledger.entries_.emplace(entry.id, entry);
  }
  return ledger;
}

std::optional<int64_t> LossLedger::step_in(const fs::path& file) {
  if (!fs::exists(file)) return std::nullopt;
  const std::string bytes = File(file, O_RDONLY).read_at(0, sizeof(Head));
  if (bytes.size() < sizeof(Head)) return std::nullopt;
  Head head;
  std::memcpy(&head, bytes.data(), sizeof head);
  return head.step;
}

}  // namespace calotype
