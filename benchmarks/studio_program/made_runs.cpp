#include "benchmarks/studio_program/made_runs.h"

#include <QImage>

#include <charconv>
#include <cmath>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/run/checkpoint_index.h"
#include "core/run/liveness.h"
#include "core/run/preview_index.h"

namespace calotype::benchmark {
namespace {

constexpr int kDistinctPreviews = 4;
constexpr int kPreviewSide = 128;
constexpr int64_t kStepsBetweenRanks = 50;
constexpr int64_t kCheckpointsKept = 3;

std::string number(double value, std::optional<int> decimals = {}) {
  char digits[40];
  char* end = decimals
                  ? std::to_chars(digits, std::end(digits), value, std::chars_format::fixed, *decimals).ptr
                  : std::to_chars(digits, std::end(digits), value).ptr;
  return {digits, end};
}

std::string lineStart(const std::string& type, int64_t step) {
  return R"({"type":")" + type + R"(","time":)" + number(1.79e9 + 0.107 * static_cast<double>(step), 3) +
         R"(,"attempt":1,)";
}

std::string eventLine(const std::string& type, int64_t step, Json fields) {
  if (type != "message") fields["step"] = step;
  return lineStart(type, step) + to_json_text(fields).substr(1) + '\n';
}

double lossAt(int64_t step) {
  return 0.1 + 1.7 / std::sqrt(1 + static_cast<double>(step) / 300);
}

std::string writeNoise(const fs::path& file, int columns, RandomStream& random) {
  QImage picture(kPreviewSide * columns, kPreviewSide, QImage::Format_RGB32);
  auto* pixels = reinterpret_cast<QRgb*>(picture.bits());
  for (int at = 0; at < picture.width() * picture.height(); ++at) pixels[at] = 0xff000000 | random.next();
  picture.save(QString::fromStdString(file), "PNG", 90);
  return file.filename();
}

/// Previews are links to a few real ones, which are shared by all runs.
fs::path sharedPreview(int64_t which) {
  fs::path folder = runs_home().parent_path() / cat("preview-", which % kDistinctPreviews);
  if (fs::exists(folder)) return folder;
  create_folders(folder);
  RandomStream random(which, "preview");
  PreviewIndex index{.weights = "ema", .columns = 4};
  for (int frame = 0; frame < 8; ++frame) index.frames.push_back({frame, 1 - frame / 7.0});
  const std::string strip = writeNoise(folder / "strip.png", 8, random);
  for (int sample = 0; sample < 16; ++sample)
    index.samples.push_back(
        {writeNoise(folder / cat(sample, ".png"), 1, random), cat("class ", sample), strip, strip});
  index.write(folder);
  return folder;
}

void writeCheckpoint(const RunFolder& run, int64_t step) {
  const CheckpointFolder folder = checkpoint_at(run, step);
  create_folders(folder.path());
  fs::copy_file(run.config_file(), folder.config_file());
  write_file(folder.model_file(), R"({"family": "nit"})");
  write_file(folder.weights_file("predictor"), std::string("\x08\0\0\0\0\0\0\0{}      ", 16));
  folder.write_manifest(step);
}

}  // namespace

std::string stepLine(int64_t step) {
  RandomStream random(0, "step", step);
  const double level = lossAt(step);
  const auto around = [&](double value) { return value * (0.75 + 0.5 * random.uniform()); };
  const auto single = [](double value) { return number(static_cast<float>(value)); };  // as 17 digits
  std::string frames;
  std::string counts;
  std::string means;
  for (int frame = 0; frame < 5; ++frame) frames += (frame > 0 ? "," : "") + number(around(level), 6);
  for (int bin = 0; bin < 10; ++bin) {
    const uint64_t count = random.below(5);
    counts += (bin > 0 ? "," : "") + std::to_string(count);
    means += (bin > 0 ? "," : "") + (count == 0 ? "null" : number(around(level * (1.6 - 0.12 * bin)), 6));
  }
  const std::string loss = single(step % kStepsBetweenSpikes == 0 ? 4 : around(level));
  const double seconds = around(0.107);
  return lineStart("step", step) + R"("epoch":)" + std::to_string(1 + step / 275) + R"(,"loss_by_frame":[)" +
         frames + R"(],"loss_by_noise":{"count":[)" + counts + R"(],"mean":[)" + means +
         R"(]},"metrics":{"grad_norm":)" + single(around(0.4)) + R"(,"learning_rate":)" +
         number(1e-3 * (1 + std::cos(3e-6 * static_cast<double>(step)))) + R"(,"loss":)" + loss +
         R"(,"memory_bytes":)" + std::to_string(503'000'000 + 4096 * random.below(900)) + R"(,"mse":)" +
         loss + R"(,"samples_per_second":)" + number(16 / seconds) + R"(,"step_seconds":)" +
         number(seconds, 9) + R"(},"samples_seen":)" + std::to_string(16 * step) + R"(,"step":)" +
         std::to_string(step) + "}\n";
}

void makeRun(const RunPlan& plan) {
  const RunFolder run(runs_home() / plan.name);
  create_folders(run.previews());
  run.write_identity();
  write_file(run.config_file(), cat("model: {family: nit, preset: tiny}\ntrain: {name: ", plan.name, "}\n"));
  File events = File::create(run.events_file());
  std::string lines = eventLine("start", 0, {{"total_steps", plan.steps}, {"precision", "fp32"}});
  std::string log;
  const auto say = [&](int64_t step, const std::string& text) {
    lines += eventLine("message", step, {{"level", "info"}, {"text", text}});
    log += "2026-01-01 12:00:00  " + text + '\n';
  };
  const Json rank = {{"device", "cpu"},
                     {"gpu_use", nullptr},
                     {"host", "lab"},
                     {"memory_bytes", 503296000},
                     {"rank", 0},
                     {"samples_per_second", 72.18393375839203},
                     {"step_seconds", 0.221655972},
                     {"wait_seconds", 0.0}};
  for (int64_t step = 1; step <= plan.steps; ++step) {
    lines += stepLine(step);
    if (step % kStepsBetweenRanks == 0) lines += eventLine("ranks", step, {{"ranks", Json::array({rank})}});
    if (step % plan.checkpointEvery == 0) {
      lines += eventLine("validation", step, {{"metrics", {{"loss", 1.1 * lossAt(step)}}}});
      say(step, cat("Validation loss at step ", step, ": ", format_fixed(1.1 * lossAt(step), 4)));
      lines += eventLine("checkpoint", step,
                         {{"bytes", 17118608}, {"path", "checkpoints/" + step_folder_name(step)}});
      say(step, cat("Saved step ", step, "."));
      if (plan.steps - step < kCheckpointsKept * plan.checkpointEvery) writeCheckpoint(run, step);
    }
    if (step % plan.previewEvery == 0) {
      fs::create_directory_symlink(sharedPreview(step / plan.previewEvery), preview_folder(run, step));
      lines += eventLine("preview", step, {{"path", "previews/" + step_folder_name(step)}});
    }
    if (lines.size() > 1 << 20 || step == plan.steps) events.write(std::exchange(lines, {}));
  }
  events.sync();
  write_file(run.log_file(), log);
  HeartbeatFile(run).write({.state = RunState::Finished,
                            .name = plan.name,
                            .attempt = 1,
                            .step = plan.steps,
                            .total_steps = plan.steps,
                            .time = unix_time()});
}

}  // namespace calotype::benchmark
