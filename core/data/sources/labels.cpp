#include "core/data/sources/labels.h"

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/sources/text_decoding.h"

namespace calotype {

Label Label::parse(const std::string& text) {
  std::string_view digits = trim(text);
  if (digits.ends_with(".0")) digits.remove_suffix(2);  // pandas writes a column with gaps as floats
  int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || number >= kMostClasses) {
    return {tidy_caption(text, CaptionLines::Join).text};
  }
  return number < 0 ? Label{} : Label{.number = static_cast<int32_t>(number)};
}

int32_t LabelBook::enter(const Label& label) {
  return ids_.try_emplace(label, static_cast<int32_t>(ids_.size())).first->second;
}

void LabelBook::finish(SampleIndex& index, const std::vector<std::string>& configured) const {
  if (ids_.size() == 1 && ids_.begin()->first.empty()) {
    for (Sample& sample : index.samples) sample.label = -1;
    return;
  }
  const auto name_of = [](const Label& label) { return label.empty() ? kUnlabelledClass : label.name; };
  std::vector<std::string>& names = index.class_names;
  std::vector<int32_t> final_ids(ids_.size());
  std::map<std::string, int32_t> by_name;
  for (size_t at = 0; at < configured.size(); ++at) by_name.emplace(configured[at], at);
  // A list that shares no name with the data renames its classes in order: n01440764 becomes tench.
  const bool list_sets_order =
      std::ranges::any_of(ids_, [&](const auto& entry) { return by_name.contains(entry.first.name); });
  if (!list_sets_order) by_name.clear();

  std::vector<Label> named;
  for (const auto& [label, id] : ids_) {
    if (!label.number) named.push_back(label);
    while (label.number && std::ssize(names) <= *label.number) names.push_back(std::to_string(names.size()));
    final_ids[id] = label.number.value_or(0);
  }
  if (!named.empty() && named.front().empty()) std::rotate(named.begin(), named.begin() + 1, named.end());
  for (const Label& label : named) {
    const std::string name = name_of(label);
    if (list_sets_order && !by_name.contains(name)) {
      throw InputError(cat("data.class_names lacks '", printable(name),
                           "', which is a class of the dataset. Add it, or remove the setting."));
    }
    if (by_name.try_emplace(name, names.size()).second) names.push_back(name);
    final_ids[ids_.at(label)] = by_name.at(name);
  }

  if (!configured.empty() && configured.size() < names.size()) {
    throw InputError(cat("data.class_names has ", counted(std::ssize(configured), "name"),
                         ", but the dataset has ", counted(std::ssize(names), "class"), " (",
                         printable(join_some(names, 5)), "). Name them all, or remove the setting."));
  }
  if (!configured.empty()) names = configured;
  for (Sample& sample : index.samples) sample.label = final_ids[sample.label];
}

}  // namespace calotype
