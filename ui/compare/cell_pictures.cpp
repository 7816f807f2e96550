#include "ui/compare/cell_pictures.h"

#include <QObject>

#include <algorithm>
#include <cmath>

#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

/// A sheet of so many equal parts, which still divides into them once it is reduced.
QImage readSheet(const fs::path& file, int64_t columns, int64_t rows, double mostPixels) {
  QImage sheet = QImage(toQt(file)).convertToFormat(QImage::Format_RGB32);
  if (sheet.width() < columns || sheet.height() < rows) {
    throw std::runtime_error(QObject::tr("Its pictures have left the cache. Draw it again.").toStdString());
  }
  const double scale = std::sqrt(mostPixels / sheet.width() / sheet.height());
  if (scale >= 1) return sheet;
  const auto side = [&](int pixels, int64_t parts) {
    const int count = static_cast<int>(parts);
    return count * std::max(1, static_cast<int>(scale * pixels / count));
  };
  return sheet.scaled(side(sheet.width(), columns), side(sheet.height(), rows), Qt::IgnoreAspectRatio,
                      Qt::SmoothTransformation);
}

QImage partOfSheet(const QImage& sheet, int64_t column, int64_t columns, int64_t row, int64_t rows) {
  const QSize part(static_cast<int>(sheet.width() / columns), static_cast<int>(sheet.height() / rows));
  return sheet.copy(
      {QPoint(static_cast<int>(column) * part.width(), static_cast<int>(row) * part.height()), part});
}

int64_t stripRowCount(const PreviewIndex& index) {
  return std::max<int64_t>(1, std::ssize(index.strip_rows));
}

}  // namespace

CellPictures CellPictures::read(const fs::path& folder, double mostPixels) {
  CellPictures cell = {.index = PreviewIndex::read(folder).value_or(PreviewIndex{})};
  const PreviewIndex& index = cell.index;
  const PreviewSample sample = index.samples.empty() ? PreviewSample{} : index.samples[0];
  const int64_t length = std::max<int64_t>(1, index.clip_frames);
  const QImage clip =
      readSheet(folder / (length > 1 ? sample.clip_strip : sample.file), 1, length, 0.7 * mostPixels);
  for (int64_t frame = 0; frame < length; ++frame) cell.frames << partOfSheet(clip, 0, 1, frame, length);
  if (length > 1) cell.clipFile = toQt(folder / sample.clip_file);
  if (index.frames.size() < 2) return cell;
  const auto strip = [&](const std::string& name) {
    return readSheet(folder / name, std::ssize(index.frames), stripRowCount(index), 0.15 * mostPixels);
  };
  cell.states = strip(sample.state_strip);
  cell.estimates = strip(sample.estimate_strip);
  return cell;
}

QImage CellPictures::at(const Moment& moment) const {
  if (moment.share >= 1 || states.isNull())
    return frames[std::min<qsizetype>(moment.frame, frames.size() - 1)];
  const double wanted = moment.share * static_cast<double>(index.frames.back().step);
  const auto step = std::ranges::min_element(index.frames, {}, [&](const TrajectoryFrame& kept) {
    return std::abs(static_cast<double>(kept.step) - wanted);
  });
  const auto row = std::ranges::min_element(index.strip_rows, {},
                                            [&](int64_t kept) { return std::abs(kept - moment.frame); });
  return partOfSheet(moment.showsState ? states : estimates, step - index.frames.begin(),
                     std::ssize(index.frames), row - index.strip_rows.begin(), stripRowCount(index));
}

}  // namespace calotype::ui
