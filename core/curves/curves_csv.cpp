#include "core/curves/curves_csv.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/curves/history_reader.h"

namespace calotype {
namespace {

constexpr size_t kCsvBytesHeld = 1 << 20;

class CsvWriter {
 public:
  CsvWriter(const fs::path& file, std::vector<std::string> columns)
      : destination_(file), staged_(File::create(staging_path(file))), summary_{std::move(columns)} {
    for (const std::string& column : summary_.columns) add(column);
    held_.back() = '\n';
  }
  CsvWriter(const CsvWriter&) = delete;
  CsvWriter& operator=(const CsvWriter&) = delete;
  ~CsvWriter() {
    std::error_code gone;
    fs::remove(staged_.path(), gone);
  }

  void add(std::string_view text) {
    const bool is_quoted = text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
    if (is_quoted) held_ += '"';
    if (text.find_first_of("=+-@\t\r") == 0) held_ += '\'';  // or a spreadsheet takes it for a formula
    for (const char letter : text) held_.append(letter == '"' ? 2 : 1, letter);
    held_ += is_quoted ? "\"," : ",";
  }
  /// With the fewest digits that give it back. Whole numbers have no exponent.
  void add(double value) {
    char digits[32];
    const bool is_whole = std::abs(value) < 1e15 && value == std::trunc(value);
    held_.append(digits, is_whole ? std::to_chars(digits, std::end(digits), static_cast<int64_t>(value)).ptr
                                  : std::to_chars(digits, std::end(digits), value).ptr);
    held_ += ',';
  }
  void end_row() {
    held_.back() = '\n';
    ++summary_.rows;
    if (held_.size() < kCsvBytesHeld) return;
    staged_.write(held_);
    held_.clear();
  }
  CsvSummary commit() {
    staged_.write(held_);
    staged_.sync();
    fs::rename(staged_.path(), destination_);
    return summary_;
  }

 private:
  fs::path destination_;
  File staged_;
  CsvSummary summary_;
  std::string held_;
};

void check_csv_destination(const fs::path& file) {
  if (fs::exists(file) && !fs::is_regular_file(file))
    throw InputError(cat(printable(file.string()), " is not a plain file. Name one, such as curves.csv."));
  if (const fs::path folder = fs::absolute(file).parent_path(); !fs::is_directory(folder))
    throw InputError(
        cat("There is no folder ", printable(folder.string()), " to write into. Create it first."));
}

std::vector<std::string> chosen_metrics(const std::vector<RunHistory>& histories,
                                        const std::vector<std::string>& wanted) {
  std::vector<std::string> known;
  for (const RunHistory& history : histories) merge_metric_names(known, history);
  for (const std::string& name : wanted) {
    if (std::ranges::count(known, name) > 0) continue;
    throw InputError(
        cat("No run reports the metric ", printable(name), ". ",
            known.empty() ? "They have no steps yet" : "Choose from " + printable(join(known, ", ")), "."));
  }
  return wanted.empty() ? known : wanted;
}

void write_steps(CsvWriter& csv, const std::string& run, const RunHistory& history,
                 const std::vector<std::string>& metrics) {
  struct Cursor {
    const StepSeries* series = nullptr;
    size_t at = 0;

    double step() const { return at < series->size() ? (*series)[at].step : INFINITY; }
  };
  std::vector<Cursor> cursors;
  cursors.reserve(metrics.size());
  for (const std::string& name : metrics) cursors.push_back({&history.metric(name).curve});
  while (true) {
    double step = INFINITY;
    for (const Cursor& cursor : cursors) step = std::min(step, cursor.step());
    if (std::isinf(step)) return;
    csv.add(run);
    csv.add(step);
    csv.add(std::round(1000 * history.position(CurveAxis::Time, step)) / 1000);
    csv.add(history.position(CurveAxis::Samples, step));
    for (Cursor& cursor : cursors)
      cursor.step() == step ? csv.add((*cursor.series)[cursor.at++].value) : csv.add("");
    csv.end_row();
  }
}

}  // namespace

std::vector<std::string> distinct_names(const std::vector<RunStatus>& runs) {
  std::vector<std::string> names;
  for (const RunStatus& run : runs) {
    const auto has_folder = [&](const RunStatus& other) {
      return other.path.filename() == run.path.filename();
    };
    names.push_back(std::ranges::count(runs, run.name, &RunStatus::name) == 1 ? run.name
                    : std::ranges::count_if(runs, has_folder) == 1            ? run.path.filename().string()
                                                                              : run.path.string());
  }
  return names;
}

std::vector<std::string> distinct_names(const std::vector<RunFolder>& runs) {
  std::vector<RunStatus> statuses(runs.size());
  std::ranges::transform(runs, statuses.begin(), read_status);
  return distinct_names(statuses);
}

CsvSummary write_curves_csv(const std::vector<RunFolder>& runs, const fs::path& file,
                            const std::vector<std::string>& metrics) {
  check_csv_destination(file);
  const std::vector<std::string> names = distinct_names(runs);
  std::vector<RunHistory> histories(runs.size());
  std::ranges::transform(runs, histories.begin(), read_history);
  const std::vector<std::string> chosen = chosen_metrics(histories, metrics);
  std::vector<std::string> columns = {"run", "step", "seconds", "samples_seen"};
  columns.insert(columns.end(), chosen.begin(), chosen.end());
  CsvWriter csv(file, std::move(columns));
  for (size_t run = 0; run < runs.size(); ++run) write_steps(csv, names[run], histories[run], chosen);
  return csv.commit();
}

CsvSummary write_heat_map_csv(const std::vector<RunFolder>& runs, const fs::path& file) {
  check_csv_destination(file);
  const std::vector<std::string> names = distinct_names(runs);
  CsvWriter csv(file, {"run", "first_step", "last_step", "noise_from", "noise_to", "loss", "samples"});
  for (size_t run = 0; run < runs.size(); ++run) {
    const RunHistory history = read_history(runs[run]);
    for (const auto& [first, last, bins] : history.noise_map().columns()) {
      const auto levels = static_cast<double>(bins.size());
      for (size_t bin = 0; bin < bins.size(); ++bin) {
        if (bins[bin].count == 0) continue;
        const auto level = static_cast<double>(bin);
        csv.add(names[run]);
        for (const double figure : {static_cast<double>(first), static_cast<double>(last), level / levels,
                                    (level + 1) / levels, bins[bin].mean(), bins[bin].count})
          csv.add(figure);
        csv.end_row();
      }
    }
  }
  return csv.commit();
}

}  // namespace calotype
