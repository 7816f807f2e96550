#include "ui/models/preview_model.h"

#include <algorithm>
#include <cmath>

#include "ui/models/background.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr int kLongestSideShown = 1024;
constexpr double kMostClipPixels = 64e6;  ///< of a whole grid, at four bytes each

QImage readPicture(const fs::path& folder, const std::string& name) {
  return name.empty() ? QImage() : QImage(toQt(folder / fs::path(name).filename()));
}

QImage limited(const QImage& picture, int longestSide = kLongestSideShown) {
  if (std::max(picture.width(), picture.height()) <= longestSide) return picture;
  return picture.scaled(longestSide, longestSide, Qt::KeepAspectRatio, Qt::SmoothTransformation);
}

/// The cells of a sheet, row by row. None if it does not divide into so many.
QList<QImage> cellsOf(const QImage& sheet, int64_t columns, int64_t rows,
                      int longestSide = kLongestSideShown) {
  QList<QImage> cells;
  if (sheet.isNull() || columns <= 0 || sheet.width() % columns != 0 || sheet.height() % rows != 0)
    return cells;
  const QSize cell(static_cast<int>(sheet.width() / columns), static_cast<int>(sheet.height() / rows));
  for (int y = 0; y < sheet.height(); y += cell.height()) {
    for (int x = 0; x < sheet.width(); x += cell.width())
      cells << limited(sheet.copy({{x, y}, cell}), longestSide);
  }
  return cells;
}

QList<QImage> readClip(const fs::path& folder, const PreviewIndex& index, const PreviewSample& sample) {
  if (index.clip_frames <= 1) return {};
  const double frames = static_cast<double>(index.clip_frames) * static_cast<double>(index.samples.size());
  const auto longestSide = static_cast<int>(std::ceil(std::sqrt(kMostClipPixels / frames)));
  return cellsOf(readPicture(folder, sample.clip_strip), 1, index.clip_frames, longestSide);
}

/// The desktop is asked to open it, so nothing but an MP4 of this folder will do.
std::optional<fs::path> findClipFile(const fs::path& folder, const PreviewSample& sample) {
  const fs::path file = folder / fs::path(sample.clip_file).filename();
  std::error_code ignored;
  return file.extension() == ".mp4" && fs::is_regular_file(file, ignored) ? std::optional(file)
                                                                          : std::nullopt;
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
Preview completed(Preview preview, const fs::path& run, bool isSampleChosen) {
  const fs::path folder = preview_folder(RunFolder(run), preview.mark.step);
  if (preview.pictures.isEmpty()) {
    preview.index = PreviewIndex::read(folder).value_or(PreviewIndex{});
    for (const PreviewSample& sample : preview.index.samples) {
      preview.pictures << limited(readPicture(folder, sample.file));
      preview.clips << readClip(folder, preview.index, sample);
    }
  }
  if (!isSampleChosen) preview.sample = preview.firstTraced().value_or(0);
  const PreviewSample sample = sampleOf(preview.index, preview.sample);
  const auto readStrip = [&](const std::string& name) {
    return cellsOf(readPicture(folder, name), std::ssize(preview.index.frames), preview.stripRows());
  };
  preview.states = readStrip(sample.state_strip);
  preview.estimates = readStrip(sample.estimate_strip);
  preview.changes = readStrip(sample.change_strip);
  preview.clipFile = findClipFile(folder, sample);
  preview.teacher.reset();
  if (!hasTeacher(sample)) return preview;

  const fs::path earliest = preview_folder(RunFolder(run), preview.earliest.step);
  const PreviewSample then = sampleOf(PreviewIndex::read(earliest).value_or(PreviewIndex{}), preview.sample);
  preview.teacher = TeacherPreview{
      .picture = readIfNamed(folder, sample.teacher_file),
      .states = readStrip(sample.teacher_state_strip),
      .estimates = readStrip(sample.teacher_estimate_strip),
      .reference = readIfNamed(folder, sample.reference_file),
      // A resumed run may have put another prompt in this place.
      .earliest = then.caption == sample.caption ? readIfNamed(earliest, then.teacher_file) : std::nullopt};
  return preview;
}

}  // namespace

bool Preview::hasTeachers() const {
  return std::ranges::any_of(index.samples, hasTeacher);
}

bool Preview::hasRefinements() const {
  return std::ranges::any_of(index.samples, [](const PreviewSample& each) {
    return !each.change_strip.empty() || each.curves.contains("entropy");
  });
}

std::optional<int> Preview::firstTraced() const {
  const auto traced = std::ranges::find_if(index.samples, [](const PreviewSample& each) {
    return !each.state_strip.empty() || !each.estimate_strip.empty();
  });
  if (traced == index.samples.end()) return std::nullopt;
  return static_cast<int>(traced - index.samples.begin());
}

int Preview::stripRows() const {
  return std::max(1, static_cast<int>(index.strip_rows.size()));
}

int Preview::clipFrames() const {
  qsizetype frames = 0;
  for (const QList<QImage>& clip : clips) frames = std::max(frames, clip.size());
  return static_cast<int>(frames);
}

QList<QImage> Preview::picturesAt(int frame) const {
  QList<QImage> shown;
  for (int at = 0; at < pictures.size(); ++at) shown << clips.value(at).value(frame, pictures[at]);
  return shown;
}

void PreviewModel::setRun(const fs::path& run) {
  run_ = run;
  marks_.clear();
  position_ = sample_ = 0;
  isSampleChosen_ = false;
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

void PreviewModel::showStep(double step) {
  const auto distance = [step](const PreviewMark& mark) {
    return std::abs(static_cast<double>(mark.step) - step);
  };
  setPosition(static_cast<int>(std::ranges::min_element(marks_, {}, distance) - marks_.begin()));
}

void PreviewModel::setSample(int sample) {
  sample_ = std::max(0, sample);
  isSampleChosen_ = true;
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
      if (!isSampleChosen_) sample_ = preview.sample;
      shown_ = std::move(preview);
      emit shownChanged();
    }
    load();  // the choice may have moved on
  };
  inBackground(
      this, [wanted, run = run_, isChosen = isSampleChosen_] { return completed(wanted, run, isChosen); },
      finish, [finish, wanted](const QString&) { finish(wanted); });
}

}  // namespace calotype::ui
