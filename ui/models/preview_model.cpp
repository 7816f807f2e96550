#include "ui/models/preview_model.h"

#include <algorithm>

#include "ui/models/background.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr int kLongestSideShown = 1024;

QImage readPicture(const fs::path& folder, const std::string& name) {
  return name.empty() ? QImage() : QImage(toQt(folder / fs::path(name).filename()));
}

QImage limited(const QImage& picture) {
  if (std::max(picture.width(), picture.height()) <= kLongestSideShown) return picture;
  return picture.scaled(kLongestSideShown, kLongestSideShown, Qt::KeepAspectRatio, Qt::SmoothTransformation);
}

QList<QImage> framesOf(const QImage& strip, int count) {
  QList<QImage> frames;
  if (count == 0 || strip.width() < count) return frames;
  const int width = strip.width() / count;
  for (int frame = 0; frame < count; ++frame)
    frames << limited(strip.copy(frame * width, 0, width, strip.height()));
  return frames;
}

std::optional<QImage> readIfNamed(const fs::path& folder, const std::string& name) {
  return name.empty() ? std::nullopt : std::optional(limited(readPicture(folder, name)));
}

bool hasTeacher(const PreviewSample& sample) {
  return !sample.teacher_file.empty() || !sample.teacher_state_strip.empty() ||
         !sample.teacher_estimate_strip.empty() || !sample.reference_file.empty();
}

PreviewSample sampleOf(const PreviewIndex& index, int sample) {
  return sample < std::ssize(index.samples) ? index.samples[sample] : PreviewSample{};
}

/// Fills in what `preview` lacks: the grid unless it has one, and the trajectory of its sample.
Preview completed(Preview preview, const fs::path& run) {
  const fs::path folder = preview_folder(RunFolder(run), preview.mark.step);
  if (preview.pictures.isEmpty()) {
    preview.index = PreviewIndex::read(folder).value_or(PreviewIndex{});
    for (const PreviewSample& sample : preview.index.samples) {
      preview.pictures << limited(readPicture(folder, sample.file));
    }
  }
  const PreviewSample sample = sampleOf(preview.index, preview.sample);
  const auto frames = static_cast<int>(preview.index.frames.size());
  preview.states = framesOf(readPicture(folder, sample.state_strip), frames);
  preview.estimates = framesOf(readPicture(folder, sample.estimate_strip), frames);
  preview.teacher.reset();
  if (!hasTeacher(sample)) return preview;

  const fs::path earliest = preview_folder(RunFolder(run), preview.earliest.step);
  const PreviewSample then = sampleOf(PreviewIndex::read(earliest).value_or(PreviewIndex{}), preview.sample);
  preview.teacher = TeacherPreview{
      .picture = readIfNamed(folder, sample.teacher_file),
      .states = framesOf(readPicture(folder, sample.teacher_state_strip), frames),
      .estimates = framesOf(readPicture(folder, sample.teacher_estimate_strip), frames),
      .reference = readIfNamed(folder, sample.reference_file),
      // A resumed run may have put another prompt in this place.
      .earliest = then.caption == sample.caption ? readIfNamed(earliest, then.teacher_file) : std::nullopt};
  return preview;
}

}  // namespace

bool Preview::hasTeachers() const {
  return std::ranges::any_of(index.samples, hasTeacher);
}

void PreviewModel::setRun(const fs::path& run) {
  run_ = run;
  marks_.clear();
  position_ = sample_ = 0;
  shown_.reset();
  emit positionChanged();
  emit shownChanged();
}

void PreviewModel::setMarks(const std::vector<PreviewMark>& marks) {
  if (marks == marks_) return;
  const bool wasFollowing = isFollowing();
  marks_ = marks;
  if (marks_.empty()) {
    shown_.reset();
    emit shownChanged();
  }
  setPosition(wasFollowing ? static_cast<int>(marks_.size()) : position_);
}

void PreviewModel::setPosition(int position) {
  position_ = std::max(0, std::min(position, static_cast<int>(marks_.size()) - 1));
  emit positionChanged();
  load();
}

void PreviewModel::setSample(int sample) {
  sample_ = std::max(0, sample);
  load();
}

void PreviewModel::load() {
  if (loading_ || marks_.empty()) return;
  const bool hasGrid = shown_ && shown_->mark == marks_[position_];
  if (hasGrid && shown_->sample == sample_ && shown_->earliest == marks_.front()) return;
  Preview wanted = hasGrid ? *shown_ : Preview{.mark = marks_[position_]};
  wanted.sample = sample_;
  wanted.earliest = marks_.front();
  loading_ = true;
  const auto finish = [this, run = run_](Preview preview) {
    loading_ = false;
    if (run == run_ && !marks_.empty()) {
      shown_ = std::move(preview);
      emit shownChanged();
    }
    load();  // the choice may have moved on
  };
  inBackground(
      this, [wanted, run = run_] { return completed(wanted, run); }, finish,
      [finish, wanted](const QString&) { finish(wanted); });
}

}  // namespace calotype::ui
