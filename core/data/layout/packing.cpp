#include "core/data/layout/packing.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "core/base/text.h"

namespace calotype {
namespace {

/// Recipes filed under their free space. It remembers when each stack was begun, which fixes the output
/// order.
class RecipeStacks {
 public:
  struct Stack {
    int64_t begun = 0;
    std::vector<PackRecipe> recipes;
  };

  std::map<int64_t, Stack> by_space;

  void push(int64_t space, PackRecipe recipe) {
    by_space.try_emplace(space, Stack{clock_++}).first->second.recipes.push_back(std::move(recipe));
  }

  std::vector<int64_t> spaces_by_age() const {
    std::vector<int64_t> spaces;
    spaces.reserve(by_space.size());
    for (const auto& entry : by_space) spaces.push_back(entry.first);
    std::ranges::sort(spaces, {}, [&](int64_t space) { return by_space.at(space).begun; });
    return spaces;
  }

 private:
  int64_t clock_ = 0;
};

}  // namespace

std::vector<PackRecipe> plan_packs(std::span<const int64_t> lengths, int64_t capacity,
                                   int64_t most_per_pack) {
  std::map<int64_t, int64_t, std::greater<>> histogram;
  for (const int64_t length : lengths) {
    if (length < 1 || length > capacity)
      throw std::invalid_argument(cat("cannot pack ", length, " in ", capacity));
    ++histogram[length];
  }
  RecipeStacks open;
  RecipeStacks closed;
  for (auto [length, left] : histogram) {
    while (left > 0) {
      // Extend the newest recipe of the tightest fit, or else start from empty packs.
      const auto fit = open.by_space.lower_bound(length);
      const bool extends = fit != open.by_space.end();
      const int64_t space = extends ? fit->first : capacity;
      PackRecipe recipe = extends ? fit->second.recipes.back() : PackRecipe{.count = left};
      const int64_t copies = std::min({space / length, most_per_pack - std::ssize(recipe.lengths), left});
      recipe.count = std::min(recipe.count, left / copies);
      if (extends) {
        std::vector<PackRecipe>& stack = fit->second.recipes;
        stack.back().count -= recipe.count;
        if (stack.back().count == 0) stack.pop_back();
        if (stack.empty()) open.by_space.erase(fit);
      }
      recipe.lengths.insert(recipe.lengths.begin(), copies, length);
      left -= recipe.count * copies;
      const int64_t space_left = space - copies * length;
      RecipeStacks& home = space_left == 0 || std::ssize(recipe.lengths) == most_per_pack ? closed : open;
      home.push(space_left, std::move(recipe));
    }
  }

  for (const int64_t space : open.spaces_by_age()) {
    for (PackRecipe& recipe : open.by_space[space].recipes) closed.push(space, std::move(recipe));
  }
  std::vector<PackRecipe> recipes;
  for (const int64_t space : closed.spaces_by_age()) {
    std::ranges::move(closed.by_space[space].recipes, std::back_inserter(recipes));
  }
  return recipes;
}

std::span<const uint32_t> Groups::operator[](size_t group) const {
  const uint32_t begin = group == 0 ? 0 : ends[group - 1];
  return std::span(members).subspan(begin, ends[group] - begin);
}

Groups fill_packs(std::span<const int64_t> lengths, const std::vector<PackRecipe>& recipes) {
  std::unordered_map<int64_t, std::vector<uint32_t>> unused;
  for (uint32_t at = 0; at < lengths.size(); ++at) unused[lengths[at]].push_back(at);
  Groups packs;
  packs.members.reserve(lengths.size());
  for (const PackRecipe& recipe : recipes) {
    for (int64_t copy = 0; copy < recipe.count; ++copy) {
      for (const int64_t length : recipe.lengths) {
        std::vector<uint32_t>& waiting = unused.at(length);
        packs.members.push_back(waiting.back());
        waiting.pop_back();
      }
      packs.close_group();
    }
  }
  return packs;
}

Groups pack_from_both_ends(std::span<const int64_t> lengths, int64_t capacity, int64_t most_per_pack) {
  std::vector<uint32_t> falling(lengths.size());
  std::iota(falling.begin(), falling.end(), 0);
  std::ranges::stable_sort(falling, std::greater(), [&](uint32_t at) { return lengths[at]; });
  Groups packs;
  for (std::span<const uint32_t> left = falling; !left.empty(); packs.close_group()) {
    int64_t space = capacity - lengths[left.front()];
    size_t longest = 1;
    size_t shortest = 0;
    const auto takes = [&](size_t at) {
      const size_t taken = longest + shortest;
      if (taken == left.size() || std::cmp_equal(taken, most_per_pack) || lengths[left[at]] > space)
        return false;
      space -= lengths[left[at]];
      return true;
    };
    while (takes(longest)) ++longest;
    while (takes(left.size() - 1 - shortest)) ++shortest;
    for (const auto end : {left.first(longest), left.last(shortest)})
      packs.members.insert(packs.members.end(), end.begin(), end.end());
    left = left.subspan(longest, left.size() - longest - shortest);
  }
  return packs;
}

std::vector<uint32_t> pack_order(size_t count, int64_t seed, int64_t epoch) {
  std::mt19937 twister(static_cast<uint32_t>(seed) + static_cast<uint32_t>(epoch));
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (size_t at = 0; at + 1 < count; ++at) std::swap(order[at], order[at + twister() % (count - at)]);
  return order;
}

}  // namespace calotype
