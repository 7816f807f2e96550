#include "core/data/sources/labels.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/data/sources/text_decoding.h"

namespace calotype {
namespace {

/// The labels that the entries of the setting `key` stand for. A name comes before a number.
std::set<int32_t> classes_listed(const char* key, const std::vector<std::string>& entries,
                                 const std::vector<std::string>& names) {
  std::set<int32_t> labels;
  for (const std::string& entry : entries) {
    const std::string subject = cat(key, " names '", printable(entry), "'");
    if (names.empty()) throw InputError(subject + ", but the dataset has no classes. Remove the setting.");
    bool is_name = false;
    for (int32_t label = 0; label < std::ssize(names); ++label) {
      if (names[label] != entry) continue;
      labels.insert(label);
      is_name = true;
    }
    if (is_name) continue;
    const std::optional<int32_t> number = Label::parse(entry).number;
    if (!number || *number >= std::ssize(names)) {
      const auto near = number ? std::nullopt : closest_match(entry, names);
      throw InputError(cat(subject, ", which is no class of the dataset.",
                           near ? cat(" Did you mean '", printable(*near), "'?") : "",
                           " Its classes, from 0, are: ", printable(join_some(names, 12)), "."));
    }
    labels.insert(*number);
  }
  return labels;
}

}  // namespace

Label Label::parse(const std::string& text) {
  std::string_view digits = trim(text);
  if (digits.ends_with(".0")) digits.remove_suffix(2);  // pandas writes a column with gaps as floats
  const int64_t number = number_in<int64_t>(digits).value_or(kMostClasses);
  if (number >= kMostClasses) {
    return {tidy_caption(text, CaptionLines::Join).text};
  }
  return number < 0 ? Label{} : Label{.number = static_cast<int32_t>(number)};
}

int32_t LabelBook::enter(const Label& label) {
  return ids_.try_emplace(label, static_cast<int32_t>(ids_.size())).first->second;
}

void LabelBook::choose_classes(const ScanOptions& options) {
  if (ids_.empty()) return;  // the scan will say why there are no pictures
  const Numbering classes = numbering(options.class_names);
  const std::set<int32_t> only = classes_listed("data.only_classes", options.only_classes, classes.names);
  const std::set<int32_t> without =
      classes_listed("data.without_classes", options.without_classes, classes.names);
  for (const auto& [label, id] : ids_) {
    const int32_t number = classes.labels[id];
    if (without.contains(number) || (!only.empty() && !only.contains(number))) left_out_.insert(label);
  }
}

void LabelBook::finish(SampleIndex& index, const std::vector<std::string>& configured) const {
  Numbering classes = numbering(configured);
  index.class_names = std::move(classes.names);
  for (Sample& sample : index.samples) sample.label = classes.labels[sample.label];
}

LabelBook::Numbering LabelBook::numbering(const std::vector<std::string>& configured) const {
  if (ids_.size() == 1 && ids_.begin()->first.empty()) return {.labels = {-1}};
  const auto name_of = [](const Label& label) { return label.empty() ? kUnlabelledClass : label.name; };
  std::vector<std::string> names;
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
  return {std::move(names), std::move(final_ids)};
}

}  // namespace calotype
