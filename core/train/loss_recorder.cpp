#include "core/train/loss_recorder.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr size_t kSamplesAnnounced = 50;
constexpr double kLeastSecondsBetweenCopies = 5;
/// The share of a run's time that copies may take.
constexpr double kCopyingShare = 0.0005;

}  // namespace

void LossRecorder::restore() {
  try {
    if (const auto& checkpoint = job_.checkpoints.intact)
      ledger_ = LossLedger::read(checkpoint->state_file(kLossLedgerFile)).value_or(LossLedger());
  } catch (const InputError& error) {
    reporter_.say(Level::Warning, cat("The ranking of samples starts again: ", error.what()));
  }
  publish();
}

void LossRecorder::record(const Crew::Step& step) {
  const std::vector<int64_t>& samples = step.data.samples;
  const StepResult& result = step.result;
  if (result.example_losses.size() != samples.size()) return;  // as in a discriminator's step
  const SampleIndex& index = job_.dataset->index();
  for (size_t at = 0; at < samples.size(); ++at) {
    ledger_.add(step.data.step, index.id(index.samples[samples[at]]), result.noise_levels[at],
                result.example_losses[at]);
  }
  if (since_published_.seconds() > std::max(kLeastSecondsBetweenCopies, seconds_to_publish_ / kCopyingShare))
    publish();
}

void LossRecorder::save(const CheckpointFolder& checkpoint) const {
  if (ledger_.step() == 0) return;
  const fs::path file = checkpoint.state_file(kLossLedgerFile);
  create_folders(file.parent_path());
  write_file(file, ledger_.bytes());
}

void LossRecorder::announce() {
  publish();
  const std::vector<SampleLoss> highest = ledger_.highest(kSamplesAnnounced);
  if (highest.empty()) return;
  std::map<uint64_t, std::string> names;
  for (const SampleLoss& sample : highest) names[sample.id];
  const SampleIndex& index = job_.dataset->index();
  for (const Sample& sample : index.samples) {
    if (const auto found = names.find(index.id(sample)); found != names.end())
      found->second = index.name(sample);
  }
  Json listed = Json::array();
  for (const SampleLoss& sample : highest) {
    if (names[sample.id].empty()) continue;  // it has left the dataset
    listed.push_back(
        {{"name", names[sample.id]}, {"relative_loss", std::round(sample.relative * 100) / 100}});
  }
  reporter_.event("ranking", {{"step", job_.progress.step}, {"samples", listed}});
}

void LossRecorder::publish() {
  const Stopwatch writing;
  try {
    if (ledger_.is_empty()) {
      fs::remove(run_file());
    } else {
      write_file_atomically(run_file(), ledger_.bytes());
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): saving reports a full disk
  }
  seconds_to_publish_ = writing.seconds();
  since_published_ = Stopwatch();
}

}  // namespace calotype
