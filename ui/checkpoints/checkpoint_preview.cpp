#include "ui/checkpoints/checkpoint_preview.h"

#include "core/run/preview_index.h"
#include "ui/models/background.h"
#include "ui/models/qt_text.h"
#include "ui/models/reduced_picture.h"

namespace calotype::ui {
namespace {

constexpr int64_t kMostStillsShown = 6;
constexpr int64_t kMostClipsShown = 4;
constexpr int kStillSide = 640;
constexpr int kClipSide = 192;

QList<QImage> framesOfStrip(const QString& file, int count) {
  const QImage strip(file);
  QList<QImage> frames;
  const int height = strip.height() / count;
  for (int at = 0; at < count && height > 0; ++at) {
    const QImage frame = strip.copy(0, at * height, strip.width(), height);
    const bool isLarge = std::max(frame.width(), height) > kClipSide;
    frames << (isLarge ? frame.scaled(kClipSide, kClipSide, Qt::KeepAspectRatio, Qt::SmoothTransformation)
                       : frame);
  }
  return frames;
}

}  // namespace

CheckpointPreview::CheckpointPreview()
    : grid_(new PictureGrid(tr("Checkpoint preview"))),
      player_(new ClipPlayer),
      empty_(new EmptyState("picture")),
      caption_(makeLabel({}, "help")) {
  grid_->setFocusPolicy(Qt::NoFocus);
  caption_->setAlignment(Qt::AlignCenter);
  QVBoxLayout* column = makeColumn({grid_, empty_, player_, caption_}, 2);
  column->setStretch(0, 1);
  column->setStretch(1, 1);
  setLayout(column);
  present({});
  connect(player_, &ClipPlayer::frameChanged, this,
          [this](int frame) { grid_->replacePictures(picturesAt(frame)); });
}

void CheckpointPreview::showRow(const CheckpointRow& row) {
  const std::optional<int64_t> step = row.record->preview_step;
  const Source source(step ? preview_folder(RunFolder(row.run->status.path), *step) : fs::path(),
                      row.record->id);
  if (std::exchange(wanted_, source) == source) return;
  wantedCaption_ = !step                       ? QString()
                   : *step == row.record->step ? tr("Drawn at this step")
                                               : tr("Drawn earlier, at step %1").arg(formatCount(*step));
  if (step) {
    empty_->setText(tr("Reading the preview…"), {});
    return load();
  }
  empty_->setText(tr("No preview up to this step"), tr("The playground draws from it."));
  present({});
}

CheckpointPreview::Samples CheckpointPreview::readSamples(const fs::path& folder) {
  const std::optional<PreviewIndex> index = PreviewIndex::read(folder);
  if (!index) return {};
  Samples samples{.columns = index->has_rows ? static_cast<int>(index->columns) : 0,
                  .frameRate = index->frame_rate};
  const int64_t most = index->has_rows          ? 2 * index->columns
                       : index->clip_frames > 1 ? kMostClipsShown
                                                : kMostStillsShown;
  for (int64_t at = 0; at < std::min(most, std::ssize(index->samples)); ++at) {
    const PreviewSample& sample = index->samples[at];
    QList<QImage> frames;
    if (index->clip_frames > 1)
      frames = framesOfStrip(toQt(folder / sample.clip_strip), static_cast<int>(index->clip_frames));
    if (frames.isEmpty()) frames << readReducedPicture(toQt(folder / sample.file), kStillSide);
    if (frames.front().isNull()) continue;
    samples.frames << frames;
    samples.captions << toQt(sample.caption);
  }
  return samples;
}

/// One at a time, so that paging through the list reads only where it ends.
void CheckpointPreview::load() {
  if (wanted_->first.empty() || std::exchange(isLoading_, true)) return;
  const auto finish = [this, source = *wanted_](Samples samples) {
    isLoading_ = false;
    if (source != wanted_) return load();
    empty_->setText(tr("The preview cannot be read"), {});
    present(std::move(samples));
  };
  inBackground(
      this, [folder = wanted_->first] { return readSamples(folder); }, finish,
      [finish](const QString&) { finish({}); });
}

void CheckpointPreview::present(Samples samples) {
  samples_ = std::move(samples);
  qsizetype length = 0;
  for (const QList<QImage>& frames : samples_.frames) length = std::max(length, frames.size());
  grid_->setPictures(picturesAt(player_->frame()), samples_.captions);
  grid_->keepColumns(samples_.columns);
  player_->setClip(static_cast<int>(length), samples_.frameRate);
  grid_->setVisible(length > 0);
  empty_->setVisible(length == 0);
  caption_->setText(wantedCaption_);
}

QList<QImage> CheckpointPreview::picturesAt(int frame) const {
  QList<QImage> pictures;
  for (const QList<QImage>& frames : samples_.frames)
    pictures << frames[std::min<qsizetype>(frame, frames.size() - 1)];
  return pictures;
}

}  // namespace calotype::ui
