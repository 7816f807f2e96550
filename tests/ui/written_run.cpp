#include "tests/ui/written_run.h"

#include <QImage>

#include "core/base/text.h"

namespace calotype::test {
namespace {

constexpr int kSide = 4;

/// The grey rises by 1 a column, and by `rowRise` a row.
std::string writeStrip(const fs::path& file, int grey, int columns, int rows = 1, int rowRise = 0) {
  QImage strip(kSide * columns, kSide * rows, QImage::Format_RGB32);
  for (int x = 0; x < strip.width(); ++x) {
    for (int y = 0; y < strip.height(); ++y) {
      const int level = grey + x / kSide + y / kSide * rowRise;
      strip.setPixel(x, y, qRgb(level, level, level));
    }
  }
  strip.save(QString::fromStdString(file));
  return file.filename();
}

}  // namespace

WrittenRun::WrittenRun(const std::string& name)
    : folder_(new_run_path(name)), events_(folder_.events_file()), beat_{.name = name, .total_steps = 100} {
  setState(RunState::Running);
  folder_.write_identity();
}

void WrittenRun::setState(RunState state, const std::string& reason) {
  if (is_alive(state) && !lock_) lock_ = RunLock::acquire(folder_);
  beat_.state = state;
  beat_.reason = reason;
  beat_.time = unix_time();
  HeartbeatFile(folder_).write(beat_);
  if (!is_alive(state)) lock_.reset();
}

void WrittenRun::addEvent(const std::string& type, Json fields) {
  fields.update({{"type", type}, {"time", unix_time()}, {"attempt", beat_.attempt}});
  events_.append(to_json_text(fields) + "\n");
}

void WrittenRun::start(int64_t step) {
  ++beat_.attempt;
  addEvent("start", {{"step", step}, {"precision", "fp32"}, {"parameters", 4'100'000}});
}

void WrittenRun::addSteps(int64_t first, int64_t last, double level) {
  for (int64_t step = first; step <= last; ++step) {
    addEvent("step", {{"step", step},
                      {"metrics", {{"loss", level / static_cast<double>(step)}, {"grad_norm", nullptr}}},
                      {"loss_by_noise", {{"mean", {level, nullptr}}, {"count", {2, 0}}}}});
  }
  beat_.step = last;
  setState(RunState::Running);
}

void WrittenRun::addPreview(int step, const std::function<void(PreviewIndex&)>& edit) {
  writePreview(step, std::nullopt, edit);
}

void WrittenRun::addTaughtPreview(int step, const std::string& prompt) {
  writePreview(step, prompt);
}

void WrittenRun::addClipPreview(int step, const std::function<void(PreviewIndex&)>& edit) {
  const fs::path place = preview_folder(folder_, step);
  create_folders(place);
  PreviewIndex index{.step = step,
                     .weights = "ema",
                     .frames = {{0, 1}, {10, 0.5}, {20, 0}},
                     .clip_frames = 5,
                     .frame_rate = 16,
                     .strip_rows = {0, 4},
                     .experts = {{"high", 0}, {"low", 5}}};
  for (int sample = 0; sample < 4; ++sample) {
    const int grey = step + 10 * sample;
    write_file(place / cat(sample, ".mp4"), "");
    index.samples.push_back(
        {.file = writeStrip(place / cat(sample, ".png"), grey, 1),
         .caption = cat("clip ", sample),
         .state_strip = writeStrip(place / cat(sample, ".state.png"), grey, 3, 2, 50),
         .estimate_strip = writeStrip(place / cat(sample, ".estimate.png"), grey + 100, 3, 2, 50),
         .clip_file = cat(sample, ".mp4"),
         .clip_strip = writeStrip(place / cat(sample, ".clip.png"), grey, 1, 5, 1)});
  }
  if (edit) edit(index);
  index.write(place);
  addEvent("preview", {{"step", step}});
}

void WrittenRun::writePreview(int step, const std::optional<std::string>& prompt,
                              const std::function<void(PreviewIndex&)>& edit) {
  const fs::path place = preview_folder(folder_, step);
  create_folders(place);
  PreviewIndex index{.step = step, .weights = "ema", .frames = {{0, 1}, {1, 0.5}, {2, 0}}};
  for (int sample = 0; sample < 2; ++sample) {
    const int grey = step + 10 * sample;
    index.samples.push_back({writeStrip(place / cat(sample, ".png"), grey, 1), cat("<b>class ", sample),
                             writeStrip(place / cat(sample, ".state.png"), grey, 3),
                             writeStrip(place / cat(sample, ".estimate.png"), grey + 100, 3)});
  }
  if (prompt) {
    PreviewSample& taught = index.samples[0];
    taught.caption = *prompt;
    taught.teacher_file = writeStrip(place / "0.teacher.png", step + 30, 1);
    taught.teacher_state_strip = writeStrip(place / "0.teacher.state.png", step + 30, 3);
    taught.teacher_estimate_strip = writeStrip(place / "0.teacher.estimate.png", step + 130, 3);
    taught.reference_file = writeStrip(place / "0.reference.png", 250, 1);
  }
  if (edit) edit(index);
  index.write(place);
  addEvent("preview", {{"step", step}});
}

}  // namespace calotype::test
