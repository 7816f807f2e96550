#include "core/data/summary.h"

#include "core/base/text.h"
#include "core/data/shots.h"

namespace calotype {
namespace {

int64_t captioned_count(const SampleIndex& index) {
  return std::ranges::count_if(index.samples,
                               [&](const Sample& sample) { return !index.caption(sample).empty(); });
}

int64_t masked_count(const Dataset& dataset) {
  return std::ranges::count_if(dataset.index().samples,
                               [&](const Sample& sample) { return has_mask(dataset, sample); });
}

void warn_of_classes(const std::vector<std::string>& names, std::vector<std::string>& warnings) {
  if (!names.empty() && names.back() == kUnlabelledClass) {
    warnings.push_back(
        cat("Some samples have a class and others do not. Those form the class '", kUnlabelledClass, "'."));
  }
  std::map<std::string, std::string> by_folded_name;
  for (const std::string& name : names) {
    const std::string& first = by_folded_name.emplace(fold_name(name), name).first->second;
    if (first == name) continue;
    warnings.push_back(
        printable(cat("'", first, "' and '", name, "' are two classes. If they are one, spell them alike.")));
    return;
  }
}

void warn_of_references(const Views& views, std::vector<std::string>& warnings) {
  const Dataset& dataset = views.dataset();
  const int64_t referenced = dataset.referenced_count();
  const bool has_folders =
      std::ranges::any_of(dataset.sources(), [](const auto& source) { return !source.references.empty(); });
  if ((referenced > 0 || has_folders) && referenced < dataset.size()) {
    const auto first = std::ranges::find_if(dataset.index().samples, [&](const Sample& sample) {
      return dataset.index().references(sample).empty();
    });
    warnings.push_back(
        printable(cat("There is no reference picture for ", counted(dataset.size() - referenced, "sample"),
                      ", such as ", dataset.index().name(*first), ", so each is trained without one.")));
  }
  int64_t unusable = 0;
  std::string example;
  for (int64_t at = 0; at < dataset.size(); ++at) {
    for (const Shot& shot : reference_shots(views, {static_cast<View>(at * views.per_sample())})) {
      const std::string problem = shot_problem(views, shot);
      if (problem.empty()) continue;
      if (unusable++ == 0) example = cat(dataset.name(at), ": ", problem);
      break;
    }
  }
  if (unusable > 0) {
    warnings.push_back(
        printable(cat("Training will leave out ", counted(unusable, "sample"), ", such as ", example, ".")));
  }
}

Json summarise_sources(const Dataset& dataset) {
  std::vector<int64_t> counts(dataset.sources().size());
  for (const Sample& sample : dataset.index().samples) ++counts[dataset.index().stores[sample.store].source];
  Json sources = Json::array();
  for (size_t at = 0; at < counts.size(); ++at) {
    sources.push_back({{"path", dataset.sources()[at].path.string()},
                       {"kinds", dataset.findings().kinds[at]},
                       {"repeats", dataset.sources()[at].repeats},
                       {"samples", counts[at]}});
  }
  return sources;
}

}  // namespace

std::vector<std::string> data_warnings(const Views& views) {
  const Dataset& dataset = views.dataset();
  const ScanFindings& findings = dataset.findings();
  std::vector<std::string> warnings;
  if (!findings.skipped.empty()) {
    const SkippedFile& first = findings.skipped.front();
    warnings.push_back(printable(cat("Skipping ", counted(std::ssize(findings.skipped), "file"), ", such as ",
                                     first.file, ": ", first.reason, ". `calotype check` lists them all.")));
  }
  if (findings.legacy_texts > 0) {
    warnings.push_back(cat("Text that is not Unicode, in ", counted(findings.legacy_texts, "file"),
                           ", is read as ", dataset.config().text_encoding,
                           ". If that is wrong, set data.text_encoding."));
  }
  if (findings.several_line_captions > 0 && dataset.config().caption_lines == "first") {
    warnings.push_back(cat("Using only the first line of ",
                           counted(findings.several_line_captions, "caption"),
                           ". data.caption_lines can join the lines, or choose among them."));
  }
  warn_of_classes(dataset.class_names(), warnings);
  if (dataset.config().validation_fraction > 0 && dataset.held_out_count() == 0)
    warnings.emplace_back(
        "No sample happens to be held out, so there is no validation. Raise data.validation_fraction.");
  if (const int64_t shrunk = views.shrunk_to_fit(); shrunk > 0) {
    warnings.push_back(cat("Shrinking ", counted(shrunk, "picture"), " to fit in data.pack_tokens."));
  }
  if (const int64_t long_ones = views.left_out(); long_ones > 0) {
    warnings.push_back(cat("Leaving out ", counted(long_ones, "sample"),
                           " that would take more than data.pack_share of a pack."));
  }
  const bool wants_masks =
      dataset.config().alpha_mask ||
      std::ranges::any_of(dataset.sources(), [](const auto& source) { return !source.masks.empty(); });
  if (const int64_t unmasked = dataset.size() - masked_count(dataset); wants_masks && unmasked > 0) {
    warnings.push_back(
        cat("There is no mask for ", counted(unmasked, "sample"), ", so all of each is trained."));
  }
  warn_of_references(views, warnings);
  return warnings;
}

Json summarise_data(const Views& views, const BatchPlan& plan) {
  const Dataset& dataset = views.dataset();
  Json buckets = Json::array();
  for (const auto& [shape, count] : views.shapes()) {
    buckets.push_back({{"width", shape.size.width}, {"height", shape.size.height}, {"samples", count}});
    if (dataset.config().frames) buckets.back()["frames"] = shape.frames;
  }
  Json skipped = Json::array();
  for (const SkippedFile& file : dataset.findings().skipped) {
    skipped.push_back({{"file", file.file}, {"reason", file.reason}, {"source", file.source}});
  }
  const std::optional<double> fill = plan.pack_fill();
  Json summary = {{"samples", dataset.size()},
                  {"captioned", captioned_count(dataset.index())},
                  {"masked", masked_count(dataset)},
                  {"with_references", dataset.referenced_count()},
                  {"validation", dataset.held_out_count()},
                  {"class_names", dataset.class_names()},
                  {"sources", summarise_sources(dataset)},
                  {"buckets", buckets},
                  {"pack_fill", fill ? Json(*fill) : Json()},
                  {"skipped", skipped},
                  {"other_files", dataset.findings().other_files}};
  if (dataset.config().frames) {
    summary["clips"] = std::ranges::count_if(
        dataset.index().samples, [](const Sample& sample) { return sample.media.window_length > 1; });
  }
  return summary;
}

}  // namespace calotype
