#include "ui/models/run_event.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"

namespace calotype::ui {
namespace {

std::vector<LossBin> noiseBinsOf(const Json& byNoise) {
  if (!byNoise.is_object()) return {};
  const Json& means = byNoise.at("mean");
  std::vector<LossBin> bins(means.size());
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    const double count = byNoise.at("count").at(bin);
    if (means.at(bin).is_number()) bins[bin] = {means[bin].get<double>() * count, count};
  }
  return bins;
}

std::vector<LossBin> frameBinsOf(const Json& byFrame) {
  if (!byFrame.is_array()) return {};
  std::vector<LossBin> bins;
  for (const Json& loss : byFrame)
    bins.push_back(loss.is_number() ? LossBin{loss.get<double>(), 1} : LossBin{});
  return bins;
}

/// Each bin counts for the fraction of the step's samples that fell into it.
std::vector<LossBin> shareBinsOf(const Json& event, const char* key) {
  std::vector<LossBin> bins = frameBinsOf(event.value(key, Json()));
  std::vector<LossBin> fractions = frameBinsOf(event.value("samples_by_share", Json()));
  fractions.resize(bins.size());
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    const double weight = bins[bin].count * std::max(fractions[bin].sum, 0.0);
    bins[bin] = {bins[bin].sum * weight, weight};
  }
  return bins;
}

RankReading readingOf(const Json& rank) {
  const auto number = [&](const char* key) {
    return rank.contains(key) && rank[key].is_number() ? std::optional(rank[key].get<double>())
                                                       : std::nullopt;
  };
  return {
      rank.at("rank"),        rank.at("host"),        rank.at("device"),      number("samples_per_second"),
      number("step_seconds"), number("wait_seconds"), number("memory_bytes"), number("gpu_use")};
}

std::string describeStart(const Json& event) {
  std::vector<std::string> parts;
  if (const int ranks = event.value("ranks", 1); ranks > 1) {
    const std::string sharding = event.value("sharding", "none");
    parts.push_back(counted(ranks, "rank") + (sharding == "none" ? "" : ", " + sharding));
  }
  if (event.contains("precision")) parts.push_back(event["precision"]);
  if (event.contains("parameters") && event["parameters"].is_number()) {
    const double count = event["parameters"];
    parts.push_back(count >= 1e9   ? format_fixed(count / 1e9, 1) + "B parameters"
                    : count >= 1e6 ? format_fixed(count / 1e6, 1) + "M parameters"
                                   : counted(event["parameters"], "parameter"));
  }
  return join(parts, " · ");
}

std::string describeSkip(const Json& event) {
  const auto samples = event.value("samples", std::vector<std::string>());
  return cat("Step ", format_count(event.at("step")),
             " was skipped: ", event.value("reason", "it was not finite"),
             samples.empty() ? "" : cat(" (samples ", join_some(samples, 4), ")"));
}

}  // namespace

std::optional<RunEvent> RunEvent::from(const Json& event) {
  static const std::map<std::string, Kind> kKinds = {
      {"start", Kind::Start},     {"step", Kind::Step},       {"validation", Kind::Validation},
      {"preview", Kind::Preview}, {"message", Kind::Warning}, {"skipped_step", Kind::SkippedStep},
      {"ranks", Kind::Ranks}};
  try {
    const auto kind = kKinds.find(event.at("type"));
    if (kind == kKinds.end()) return std::nullopt;
    RunEvent result{.kind = kind->second, .attempt = event.at("attempt")};
    if (result.kind == Kind::Warning) {
      if (event.at("level") == "info") return std::nullopt;
      result.text = event.at("text");
      return result;
    }
    result.step = event.at("step");
    if (result.kind == Kind::Start) result.text = describeStart(event);
    if (result.kind == Kind::SkippedStep) result.text = describeSkip(event);
    if (result.kind == Kind::Ranks) {
      for (const Json& rank : event.at("ranks")) result.ranks.push_back(readingOf(rank));
    }
    if (event.contains("loss_by_noise")) result.noise = noiseBinsOf(event["loss_by_noise"]);
    if (event.contains("loss_by_frame")) result.latentFrames = frameBinsOf(event["loss_by_frame"]);
    result.accuracyByShare = shareBinsOf(event, "accuracy_by_share");
    result.copyingByShare = shareBinsOf(event, "copying_by_share");
    if (event.contains("metrics")) {
      for (const auto& [name, value] : event["metrics"].items()) {
        if (value.is_number()) result.metrics.emplace_back(name, value);
      }
    }
    return result;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace calotype::ui
