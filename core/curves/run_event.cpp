#include "core/curves/run_event.h"

#include <map>

#include "core/base/text.h"
#include "core/curves/curve.h"
#include "core/run/event_line.h"

namespace calotype {
namespace {

std::vector<LossBin> noise_bins_of(const Json& by_noise) {
  if (!by_noise.is_object()) return {};
  const Json& means = by_noise.at("mean");
  std::vector<LossBin> bins(means.size());
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    const double count = by_noise.at("count").at(bin);
    if (means.at(bin).is_number()) bins[bin] = {means[bin].get<double>() * count, count};
  }
  return bins;
}

std::vector<LossBin> listed_bins_of(const Json& event, const char* key) {
  std::vector<LossBin> bins;
  if (!event.contains(key) || !event[key].is_array()) return bins;
  for (const Json& mean : event[key])
    bins.push_back(mean.is_number() ? LossBin{mean.get<double>(), 1} : LossBin{});
  return bins;
}

RankReading reading_of(const Json& rank) {
  const auto number = [&](const char* key) {
    return rank.contains(key) && rank[key].is_number() ? std::optional(rank[key].get<double>())
                                                       : std::nullopt;
  };
  return {
      rank.at("rank"),        rank.at("host"),        rank.at("device"),      number("samples_per_second"),
      number("step_seconds"), number("wait_seconds"), number("memory_bytes"), number("gpu_use")};
}

std::string describe_start(const Json& event) {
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

std::string describe_skip(const Json& event) {
  const auto samples = event.value("samples", std::vector<std::string>());
  return cat("Step ", format_count(event.at("step")),
             " was skipped: ", event.value("reason", "it was not finite"),
             samples.empty() ? "" : cat(" (samples ", join_some(samples, 4), ")"));
}

void read_figures(const Json& event, RunEvent& result) {
  if (event.contains("samples_seen") && event["samples_seen"].is_number())
    result.samples_seen = event["samples_seen"];
  if (event.contains("loss_by_noise")) result.bins[kLossByNoise] = noise_bins_of(event["loss_by_noise"]);
  result.bins[kLossByFrame] = listed_bins_of(event, "loss_by_frame");
  result.bins[kAccuracyByShare] = listed_bins_of(event, "accuracy_by_share");
  result.bins[kCopyingByShare] = listed_bins_of(event, "copying_by_share");
  const std::vector<LossBin> fractions = listed_bins_of(event, "samples_by_share");
  for (const BinKind kind : {kAccuracyByShare, kCopyingByShare}) weigh_bins(result.bins[kind], fractions);
  if (!event.contains("metrics") || !event["metrics"].is_object()) return;
  for (const auto& [name, value] : event["metrics"].items()) {
    if (value.is_number()) result.metrics.emplace_back(name, value);
  }
}

}  // namespace

std::optional<RunEvent> RunEvent::parse(std::string_view line) {
  static const std::map<std::string, Kind> kKinds = {{"start", Kind::Start},
                                                     {"step", Kind::Step},
                                                     {"validation", Kind::Validation},
                                                     {"preview", Kind::Preview},
                                                     {"message", Kind::Warning},
                                                     {"skipped_step", Kind::SkippedStep},
                                                     {"ranks", Kind::Ranks},
                                                     {"checkpoint", Kind::Checkpoint},
                                                     {"state", Kind::Wake}};
  const std::optional<Json> parsed = parse_event(line);
  if (!parsed) return std::nullopt;
  const Json& event = *parsed;
  try {
    const auto kind = kKinds.find(event.at("type"));
    if (kind == kKinds.end()) return std::nullopt;
    RunEvent result{.kind = kind->second, .attempt = event.at("attempt"), .time = event.at("time")};
    if (result.kind == Kind::Wake)
      return event.at("state") == "running" ? std::optional(result) : std::nullopt;
    if (result.kind == Kind::Warning) {
      if (event.at("level") == "info") return std::nullopt;
      result.text = event.at("text");
      return result;
    }
    const double step = event.at("step");
    if (step < 0 || step > StepSeries::kHighestStep) return std::nullopt;
    result.step = static_cast<int64_t>(step);
    if (result.kind == Kind::Start) result.text = describe_start(event);
    if (result.kind == Kind::SkippedStep) result.text = describe_skip(event);
    if (result.kind == Kind::Ranks) {
      for (const Json& rank : event.at("ranks")) result.ranks.push_back(reading_of(rank));
    }
    if (result.kind == Kind::Step || result.kind == Kind::Validation) read_figures(event, result);
    return result;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace calotype
