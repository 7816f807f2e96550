#include "core/checkpoints/listing.h"

#include <sys/stat.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/run/checkpoint_marks.h"
#include "core/run/preview_index.h"

namespace calotype {
namespace {

fs::path heard_file(const RunFolder& mirror) {
  return mirror.path() / "checkpoints.json";
}

/// Files are replaced and never rewritten, so the inode tells of a change within one tick of the clock.
uint64_t stamp_of(const fs::path& path) {
  struct stat facts{};
  if (::stat(path.c_str(), &facts) != 0) return 0;
  uint64_t stamp = hash_bytes(path.native());
  for (const uint64_t number : std::initializer_list<uint64_t>{
           facts.st_ino, facts.st_nlink, static_cast<uint64_t>(facts.st_size),
           static_cast<uint64_t>(facts.st_mtim.tv_sec), static_cast<uint64_t>(facts.st_mtim.tv_nsec)})
    stamp = hash_number(number, stamp);
  return stamp;
}

uint64_t stamp_of_entries(const fs::path& folder) {
  uint64_t sum = 0;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    const std::string& path = entry.path().native();
    if (path.ends_with(".partial")) continue;
    sum += path.ends_with(".eval") ? stamp_of_entries(entry.path()) : stamp_of(entry.path());
  }
  return sum;
}

CheckpointRecords records_here(const RunFolder& run) {
  CheckpointRecords records;
  for (const int64_t step : steps_in(run.checkpoints())) {
    CheckpointRecord record = read_record(run, step);
    // One that cannot be read may just have been removed.
    if (record.problem.empty() || fs::exists(record.path)) records.push_back(std::move(record));
  }
  return records;
}

/// A host with an earlier Calotype sends no list, but its status names the newest.
CheckpointRecords records_heard(const RunFolder& mirror) {
  CheckpointRecords records;
  try {
    const Json listing = read_json_file(heard_file(mirror));
    for (const Json& facts : listing.at("checkpoints")) records.push_back(record_from_facts(facts));
    return records;
  } catch (const std::exception&) {
    const std::optional<int64_t> newest = read_status(mirror).checkpoint_step;
    if (!newest) return {};
    const bool is_fetched = checkpoint_at(mirror, *newest).is_checkpoint();
    return {is_fetched ? read_record(mirror, *newest) : CheckpointRecord{.step = *newest}};
  }
}

CheckpointRecords records_here_and_there(const RunFolder& run) {
  CheckpointRecords records = records_here(run);
  if (!is_mirror(run)) return records;
  for (CheckpointRecord& there : records_heard(run)) {
    const auto copy = std::ranges::find(records, there.step, &CheckpointRecord::step);
    there.path = checkpoint_at(run, there.step).path();
    there.is_on_host = true;
    there.is_here = copy != records.end() && copy->id == there.id;
    if (copy == records.end() || there.is_here) {
      for (CheckpointScore& score : read_scores(CheckpointFolder(there.path))) {
        std::erase_if(there.scores, [&](const CheckpointScore& heard) { return heard.id == score.id; });
        there.scores.push_back(std::move(score));
      }
    }
    (copy == records.end() ? records.emplace_back() : *copy) = std::move(there);
  }
  std::ranges::sort(records, {}, &CheckpointRecord::step);
  return records;
}

/// Puts first each checkpoint's score of the basis that most of them have; of two such, the later used.
void order_scores(CheckpointRecords& records) {
  std::map<std::string, std::pair<int64_t, double>> uses;
  for (CheckpointRecord& record : records) {
    std::ranges::sort(record.scores, std::greater{}, &CheckpointScore::time);
    for (auto score = record.scores.begin(); score != record.scores.end(); ++score) {
      if (std::ranges::find(record.scores, score->basis, &CheckpointScore::basis) != score) continue;
      auto& [count, latest] = uses[score->basis];
      ++count;
      latest = std::max(latest, score->time);
    }
  }
  if (uses.empty()) return;
  const std::string usual = std::ranges::max_element(uses, {}, [](auto& use) { return use.second; })->first;
  for (CheckpointRecord& record : records) {
    const auto score = std::ranges::find(record.scores, usual, &CheckpointScore::basis);
    record.has_usual_score = score != record.scores.end();
    if (record.has_usual_score) std::rotate(record.scores.begin(), score, score + 1);
  }
}

/// It takes two for one to be the best.
template <class Figure>
void mark_lowest(CheckpointRecords& records, bool CheckpointRecord::* mark, const Figure& figure) {
  CheckpointRecord* best = nullptr;
  int64_t rivals = 0;
  for (CheckpointRecord& record : records) {
    if (!figure(record)) continue;
    ++rivals;
    if (best == nullptr || figure(record) <= figure(*best)) best = &record;
  }
  if (rivals > 1) best->*mark = true;
}

CheckpointRecords completed(CheckpointRecords records, const RunFolder& run,
                            const std::map<int64_t, double>& losses) {
  const std::vector<int64_t> previews = steps_in(run.previews());
  for (CheckpointRecord& record : records) {
    if (const auto loss = losses.find(record.step); loss != losses.end())
      record.validation_loss = loss->second;
    if (const auto later = std::ranges::upper_bound(previews, record.step); later != previews.begin())
      record.preview_step = *(later - 1);
  }
  order_scores(records);
  mark_lowest(records, &CheckpointRecord::has_best_validation,
              [](const CheckpointRecord& record) { return record.validation_loss; });
  mark_lowest(records, &CheckpointRecord::has_best_score, [](const CheckpointRecord& record) {
    return record.has_usual_score ? std::optional(record.scores.front().frechet_distance) : std::nullopt;
  });
  return records;
}

}  // namespace

CheckpointRecords list_checkpoints(const RunFolder& run) {
  return *CheckpointLister().list(run);
}

std::shared_ptr<const CheckpointRecords> CheckpointLister::list(const RunFolder& run) {
  auto known = runs_.find(run.path());
  if (known == runs_.end()) known = runs_.emplace(run.path(), Memory{ValidationLosses(run)}).first;
  Memory& memory = known->second;
  if (std::string stamp = checkpoints_stamp(run) + to_hex(stamp_of(heard_file(run))); stamp != memory.stamp) {
    memory.stored = records_here_and_there(run);
    memory.stamp = std::move(stamp);
    memory.listed.reset();
  }
  if (!memory.stored.empty()) {
    const std::string previews = to_hex(stamp_of(run.previews()));
    if (std::exchange(memory.previews_stamp, previews) != previews) memory.listed.reset();
    if (memory.losses.update()) memory.listed.reset();
  }
  if (!memory.listed)
    memory.listed =
        std::make_shared<CheckpointRecords>(completed(memory.stored, run, memory.losses.by_step()));
  return memory.listed;
}

fs::path thumbnail_of(const RunFolder& run, const CheckpointRecord& record) {
  return record.preview_step ? preview_folder(run, *record.preview_step) / "000.png" : fs::path();
}

Json checkpoint_json(const RunStatus& run, const CheckpointRecord& record, const Catalog& catalog) {
  Json json = stored_facts(record);
  json.update(
      {{"run", run.path.string()},
       {"run_name", run.name},
       {"path", record.path.string()},
       {"here", record.is_here},
       {"host", record.is_on_host && run.remote ? Json(run.remote->hosts.front()) : Json()},
       {"validation_loss", record.validation_loss ? Json(*record.validation_loss) : Json()},
       {"best_validation", record.has_best_validation},
       {"best_score", record.has_best_score},
       {"preview_step", record.preview_step ? Json(*record.preview_step) : Json()},
       {"thumbnail", record.preview_step ? Json(thumbnail_of(RunFolder(run.path), record).string()) : Json()},
       {"export_formats", record.export_formats(catalog)}});
  return json;
}

std::string checkpoints_stamp(const RunFolder& run) {
  return to_hex(stamp_of_entries(run.checkpoints()));
}

Json listing_for_mirror(const RunFolder& run) {
  // The stamp comes first, so that a change during the listing is sent next time.
  Json listing = {{"stamp", checkpoints_stamp(run)}, {"checkpoints", Json::array()}};
  for (const CheckpointRecord& record : records_here(run))
    listing["checkpoints"].push_back(stored_facts(record));
  return listing;
}

void keep_heard_listing(const RunFolder& mirror, const Json& listing) {
  // Marks are copied too: a fetched checkpoint keeps them once its host has removed the original.
  for (const Json& facts : listing.at("checkpoints")) {
    const CheckpointRecord record = record_from_facts(facts);
    const CheckpointFolder copy = checkpoint_at(mirror, record.step);
    if (is_pinned(copy) == record.is_pinned && read_note(copy) == record.note) continue;
    if (copy.is_checkpoint() && read_record(mirror, record.step).id != record.id) continue;  // other weights
    create_folders(mirror.checkpoints());
    write_pin(copy, record.is_pinned);
    write_note(copy, record.note);
  }
  write_file_atomically(heard_file(mirror), to_json_text(listing) + "\n");
}

std::string heard_stamp(const RunFolder& mirror) {
  try {
    return read_json_file(heard_file(mirror)).at("stamp");
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace calotype
