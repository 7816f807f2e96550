#include "core/data/batch_plan.h"

#include <cmath>
#include <span>
#include <unordered_map>

#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr double kLongestEpoch = 1e9;  // views

/// A sample with r repeats has been used floor(r e + phase) times after e epochs. Spreading the phases of
/// equal samples evenly over (0, 1) gives every epoch its share and, in time, every sample.
std::vector<float> repeat_phases(const std::vector<Sample>& samples, int64_t seed) {
  std::map<float, std::vector<uint32_t>> by_repeats;
  for (uint32_t at = 0; at < samples.size(); ++at) {
    const Sample& sample = samples[at];
    if (!sample.held_out && sample.repeats != std::floor(sample.repeats))
      by_repeats[sample.repeats].push_back(at);
  }
  std::vector<float> phases(by_repeats.empty() ? 0 : samples.size());
  for (auto& [repeats, alike] : by_repeats) {
    RandomStream(seed, "repeats").shuffle(alike);
    for (size_t rank = 0; rank < alike.size(); ++rank) {
      phases[alike[rank]] = (static_cast<float>(rank) + 0.5F) / static_cast<float>(alike.size());
    }
  }
  return phases;
}

Groups reordered(const Groups& groups, const std::vector<uint32_t>& order) {
  Groups result;
  result.members.reserve(groups.members.size());
  for (const uint32_t group : order) {
    std::ranges::copy(groups[group], std::back_inserter(result.members));
    result.close_group();
  }
  return result;
}

Groups cut_evenly(std::vector<View> order, size_t size) {
  Groups groups = {std::move(order)};
  for (size_t end = size; end < groups.members.size(); end += size) groups.ends.push_back(end);
  if (!groups.members.empty()) groups.close_group();
  return groups;
}

std::span<const int64_t> numbers_of(const Tensor& list) {
  return {list.const_data_ptr<int64_t>(), static_cast<size_t>(list.numel())};
}

}  // namespace

BatchPlan::BatchPlan(const Views& views, const Settings& settings)
    : views_(views),
      config_(views.dataset().config()),
      seed_(settings.get("train.seed")),
      accumulate_(settings.get("train.accumulate")),
      groups_per_batch_(config_.pack_tokens ? config_.batch_size : 1),
      phases_(repeat_phases(views.dataset().index().samples, seed_)) {
  double length = 0;
  for (const Sample& sample : views.dataset().index().samples) length += sample.repeats;
  if (length * views.per_sample() > kLongestEpoch) {
    settings.refuse("data.sources",
                    "repeat so often that an epoch has over a billion pictures. Lower the repeats");
  }
}

Groups BatchPlan::plan_epoch(int64_t epoch) const {
  std::vector<View> order;
  for (View view = 0; view < views_.count(); ++view) {
    const int64_t at = views_.sample_of(view);
    const Sample& sample = views_.dataset().sample(at);
    const auto uses_after = [&](int64_t epochs) {
      return static_cast<size_t>(sample.repeats * static_cast<double>(epochs) +
                                 (phases_.empty() ? 0 : phases_[at]));
    };
    if (sample.held_out) continue;
    RandomStream draws(seed_, "resolution", epoch,
                       config_.other_resolutions.empty() ? 0 : static_cast<int64_t>(views_.id(view)));
    for (size_t use = uses_after(epoch - 1); use < uses_after(epoch); ++use) {
      if (const auto drawn = views_.drawn_for(view, draws.uniform())) order.push_back(*drawn);
    }
  }
  RandomStream(seed_, "order", epoch).shuffle(order);
  return group(std::move(order), seed_, epoch);
}

Groups BatchPlan::group(std::vector<View> order, int64_t seed, int64_t epoch) const {
  if (!config_.pack_tokens && !config_.frames && (config_.layout == "square" || config_.layout == "native"))
    return cut_evenly(std::move(order), config_.batch_size);
  Groups groups = config_.pack_tokens ? group_into_packs(order) : group_by_size(order);
  // One bucket's batches are in a random order already, and this way the short one stays last.
  const auto size_of_group = [&](size_t at) { return views_.shape(groups[at].front()); };
  if (groups.size() == 0 || (!config_.pack_tokens && size_of_group(0) == size_of_group(groups.size() - 1)))
    return groups;
  return reordered(groups, pack_order(groups.size(), seed, epoch - 1));
}

Groups BatchPlan::group_into_packs(const std::vector<View>& order) const {
  std::vector<int64_t> lengths(order.size());
  std::ranges::transform(order, lengths.begin(), [&](View view) { return views_.cost(view); });
  const int64_t budget = *config_.pack_tokens;
  const int64_t most = config_.pack_pictures.value_or(budget);
  Groups packs = config_.pack_rule == "ends" ? pack_from_both_ends(lengths, budget, most)
                                             : fill_packs(lengths, plan_packs(lengths, budget, most));
  for (uint32_t& member : packs.members) member = order[member];
  return packs;
}

Groups BatchPlan::group_by_size(const std::vector<View>& order) const {
  std::map<ViewShape, std::vector<View>> buckets;
  for (const View view : order) buckets[views_.shape(view)].push_back(view);
  Groups batches;
  for (auto& [shape, members] : buckets) {
    const Groups bucket = cut_evenly(std::move(members), config_.batch_size);
    for (const uint32_t end : bucket.ends) batches.ends.push_back(batches.members.size() + end);
    std::ranges::copy(bucket.members, std::back_inserter(batches.members));
  }
  return batches;
}

int64_t BatchPlan::steps_for(size_t groups) const {
  const int64_t per_step = groups_per_batch_ * accumulate_;
  return (static_cast<int64_t>(groups) + per_step - 1) / per_step;
}

int64_t BatchPlan::steps_in_epoch(int64_t epoch) const {
  return steps_for(plan_epoch(epoch).size());
}

int64_t BatchPlan::steps_until(const DataCursor& cursor, double epochs) const {
  const int64_t usual = steps_in_epoch();
  const bool are_alike = phases_.empty() && config_.other_resolutions.empty();
  const auto length = [&](int64_t epoch) { return are_alike ? usual : steps_in_epoch(epoch); };
  const auto whole = static_cast<int64_t>(epochs);
  const double part = (epochs - static_cast<double>(whole)) * static_cast<double>(length(whole + 1));
  int64_t steps =
      steps_for(cursor.groups->size() - cursor.next) + static_cast<int64_t>(std::ceil(part - 1e-9));
  for (int64_t epoch = cursor.epoch + 1; epoch <= whole; ++epoch) steps += length(epoch);
  for (int64_t epoch = whole + 1; epoch <= cursor.epoch; ++epoch) steps -= length(epoch);
  return steps;
}

std::vector<View> BatchPlan::take_batch(const Groups& groups, size_t& next) const {
  std::vector<View> batch;
  for (const size_t end = std::min<size_t>(next + groups_per_batch_, groups.size()); next < end; ++next) {
    std::ranges::copy(groups[next], std::back_inserter(batch));
  }
  return batch;
}

PlannedStep BatchPlan::advance(DataCursor& cursor) const {
  while (cursor.next == cursor.groups->size()) {
    cursor = {cursor.epoch + 1, std::make_shared<Groups>(plan_epoch(cursor.epoch + 1))};
  }
  PlannedStep step;
  const size_t first = cursor.next;
  while (std::ssize(step.batches) < accumulate_ && cursor.next < cursor.groups->size()) {
    step.batches.push_back(take_batch(*cursor.groups, cursor.next));
  }
  step.token_budget = static_cast<int64_t>(cursor.next - first) * config_.pack_tokens.value_or(0);
  return step;
}

std::optional<double> BatchPlan::pack_fill() const {
  if (!config_.pack_tokens) return std::nullopt;
  const Groups packs = plan_epoch(1);
  double tokens = 0;
  for (const View view : packs.members) tokens += static_cast<double>(views_.cost(view));
  return tokens / static_cast<double>(std::max<size_t>(1, packs.size()) * *config_.pack_tokens);
}

int64_t BatchPlan::largest_batch_tokens() const {
  const Groups groups = plan_epoch(1);
  int64_t largest = 0;
  for (size_t next = 0; next < groups.size();) {
    int64_t tokens = 0;
    for (const View view : take_batch(groups, next)) tokens += views_.tokens(view);
    largest = std::max(largest, tokens);
  }
  return largest;
}

std::vector<std::vector<View>> BatchPlan::validation_batches() const {
  std::vector<View> order;
  for (View view = 0; view < views_.count(); view += views_.per_sample()) {
    if (views_.dataset().sample(views_.sample_of(view)).held_out && views_.fits(view)) order.push_back(view);
  }
  const Groups groups = group(std::move(order), 0, 1);
  std::vector<std::vector<View>> batches;
  for (size_t next = 0; next < groups.size();) batches.push_back(take_batch(groups, next));
  return batches;
}

int64_t BatchPlan::grouping_key(std::span<const View> order) const {
  uint64_t key = hash_bytes(cat(config_.layout, " ", config_.pack_tokens ? 0 : config_.batch_size, " ",
                                config_.pack_tokens.value_or(0), " ", config_.pack_pictures.value_or(0)));
  if (config_.pack_tokens && (config_.pack_overhead > 0 || config_.pack_rule == "ends"))
    key = hash_number(config_.pack_overhead, hash_bytes(config_.pack_rule, key));
  for (const View view : order) {
    const auto [size, frames] = views_.shape(view);
    key = hash_number(size.width, hash_number(size.height, key));
    if (frames > 1) key = hash_number(frames, key);
  }
  return static_cast<int64_t>(key);
}

TensorMap BatchPlan::store(const DataCursor& cursor) const {
  const Groups& groups = *cursor.groups;
  const uint32_t used = cursor.next == 0 ? 0 : groups.ends[cursor.next - 1];
  const auto remaining = std::span(groups.members).subspan(used);
  std::vector<int64_t> ids;
  std::vector<int64_t> ends;
  for (const View view : remaining) ids.push_back(static_cast<int64_t>(views_.id(view)));
  for (const uint32_t end : std::span(groups.ends).subspan(cursor.next)) ends.push_back(end - used);
  return {{"epoch", at::tensor(cursor.epoch)},
          {"dataset_fingerprint", at::tensor(static_cast<int64_t>(views_.dataset().fingerprint()))},
          {"remaining_ids", at::tensor(ids)},
          {"group_ends", at::tensor(ends)},
          {"grouping_key", at::tensor(grouping_key(remaining))}};
}

DataCursor BatchPlan::restore(const TensorMap& stored) const {
  std::unordered_map<uint64_t, View> view_of;
  for (View view = 0; view < views_.count(); ++view) {
    if (!views_.dataset().sample(views_.sample_of(view)).held_out && views_.is_used(view))
      view_of[views_.id(view)] = view;
  }
  std::vector<View> order;
  for (const int64_t id : numbers_of(stored.at("remaining_ids"))) {
    if (const auto found = view_of.find(id); found != view_of.end()) order.push_back(found->second);
  }
  const int64_t epoch = stored.at("epoch").item<int64_t>();
  if (stored.at("grouping_key").item<int64_t>() != grouping_key(order)) {
    return {epoch, std::make_shared<Groups>(group(std::move(order), seed_, epoch))};
  }
  const auto ends = numbers_of(stored.at("group_ends"));
  return {epoch, std::make_shared<Groups>(Groups{std::move(order), {ends.begin(), ends.end()}})};
}

bool BatchPlan::dataset_changed_since(const TensorMap& stored) const {
  return stored.at("dataset_fingerprint").item<int64_t>() !=
         static_cast<int64_t>(views_.dataset().fingerprint());
}

}  // namespace calotype
