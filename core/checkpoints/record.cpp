#include "core/checkpoints/record.h"

#include <algorithm>
#include <chrono>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/run/checkpoint_marks.h"
#include "core/run/run_origin.h"

namespace calotype {
namespace {

double written_at(const fs::path& file) {
  const auto time = std::chrono::file_clock::to_sys(fs::last_write_time(file));
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

CheckpointScore read_score(const fs::path& file) {
  const Json report = read_json_file(file);
  Json basis;
  for (const char* key :
       {"count", "data_count", "data_fingerprint", "features", "feature_size", "size", "sampler", "weights"})
    basis.push_back(report.value(key, Json()));
  return {.id = file.stem(),
          .basis = to_hex(hash_bytes(to_json_text(basis))),
          .frechet_distance = report.at("frechet_distance"),
          .kernel_distance = report.at("kernel_distance"),
          .close_share = report.at("copying").at("close_share"),
          .count = report.at("count"),
          .sampler_steps = report.at("sampler").value("steps", int64_t{0}),
          .weights = report.at("weights"),
          .time = written_at(file),
          .report = file};
}

Json score_facts(const CheckpointScore& score) {
  return {{"id", score.id},
          {"basis", score.basis},
          {"frechet_distance", score.frechet_distance},
          {"kernel_distance", score.kernel_distance},
          {"close_share", score.close_share},
          {"count", score.count},
          {"sampler_steps", score.sampler_steps},
          {"weights", score.weights},
          {"time", score.time},
          {"report", score.report.empty() ? Json() : Json(score.report)}};
}

}  // namespace

bool CheckpointRecord::has_averages() const {
  return std::ranges::any_of(roles, [](const std::string& role) { return role.ends_with("_ema"); });
}

std::vector<std::string> CheckpointRecord::export_formats(const Catalog& catalog) const {
  const FamilySpec* spec = catalog.find(family);
  if (spec == nullptr) return {};
  std::vector<std::string> formats = spec->export_formats;
  if (is_lora) formats.insert(formats.begin(), kLoraFormats.begin(), kLoraFormats.end());
  return formats;
}

std::vector<CheckpointScore> read_scores(const CheckpointFolder& checkpoint) {
  std::vector<CheckpointScore> scores;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(evaluations_of(checkpoint), absent)) {
    try {
      if (entry.path().extension() == ".json") scores.push_back(read_score(entry.path()));
    } catch (const std::exception&) {
      continue;  // not a report, or one whose figures were not finite
    }
  }
  return scores;
}

CheckpointRecord read_record(const RunFolder& run, int64_t step) {
  const CheckpointFolder checkpoint = checkpoint_at(run, step);
  CheckpointRecord record{.step = step, .scores = read_scores(checkpoint), .path = checkpoint.path()};
  try {
    record.is_pinned = is_pinned(checkpoint);
    record.note = read_note(checkpoint);
    const Json manifest = read_json_file(checkpoint.manifest_file());
    record.id = manifest.at("xxh3");
    record.roles = manifest.at("roles").get<std::vector<std::string>>();
    record.time = written_at(checkpoint.manifest_file());
    record.bytes = fs::file_size(checkpoint.manifest_file());
    for (const Json& file : manifest.at("files")) record.bytes += file.at("size").get<uint64_t>();
    const Json model = read_json_file(checkpoint.model_file());
    record.family = model.at("family");
    record.is_lora = !model.value("lora", Json()).is_null();
    record.needs = checkpoints_named_in(model);
  } catch (const Json::exception&) {
    record.problem = "manifest.json or model.json is incomplete";
  } catch (const std::runtime_error& error) {
    record.problem = error.what();
  }
  if (!record.problem.empty()) record.bytes = checkpoint.size_bytes();
  return record;
}

Json stored_facts(const CheckpointRecord& record) {
  Json scores = Json::array();
  for (const CheckpointScore& score : record.scores) scores.push_back(score_facts(score));
  return {{"step", record.step},    {"id", record.id},       {"time", record.time},
          {"bytes", record.bytes},  {"roles", record.roles}, {"family", record.family},
          {"lora", record.is_lora}, {"needs", record.needs}, {"pinned", record.is_pinned},
          {"note", record.note},    {"scores", scores},      {"problem", record.problem}};
}

CheckpointRecord record_from_facts(const Json& facts) {
  CheckpointRecord record{.step = facts.at("step"),
                          .id = facts.at("id"),
                          .time = facts.at("time"),
                          .bytes = facts.at("bytes"),
                          .roles = facts.at("roles"),
                          .family = facts.at("family"),
                          .is_lora = facts.at("lora"),
                          .needs = facts.at("needs"),
                          .is_pinned = facts.at("pinned"),
                          .note = facts.at("note"),
                          .problem = facts.at("problem")};
  for (const Json& score : facts.at("scores")) {
    record.scores.push_back({score.at("id"), score.at("basis"), score.at("frechet_distance"),
                             score.at("kernel_distance"), score.at("close_share"), score.at("count"),
                             score.at("sampler_steps"), score.at("weights"), score.at("time")});
  }
  return record;
}

}  // namespace calotype
