#include "ui/checkpoints/checkpoint_thumbnails.h"

#include "ui/models/background.h"
#include "ui/models/reduced_picture.h"

namespace calotype::ui {
namespace {

constexpr int kThumbnailsAtOnce = 2;
constexpr int kMostThumbnailsWanted = 80;

}  // namespace

QImage CheckpointThumbnails::find(const QString& file, const QString& version) {
  const Key key(file, version);
  if (const QImage* picture = kept_.object(key)) return *picture;
  if (reading_.contains(key)) return {};
  // The last asked for is read first, and what has long been scrolled past is forgotten.
  wanted_.removeOne(key);
  wanted_.append(key);
  if (wanted_.size() > kMostThumbnailsWanted) wanted_.removeFirst();
  readNext();
  return {};
}

void CheckpointThumbnails::readNext() {
  if (wanted_.isEmpty() || reading_.size() >= kThumbnailsAtOnce) return;
  const Key key = wanted_.takeLast();
  reading_.insert(key);
  const auto keep = [this, key](const QImage& picture) {
    reading_.remove(key);
    kept_.insert(key, new QImage(picture));
    emit loaded();
    readNext();
  };
  inBackground(
      this, [file = key.first] { return readReducedPicture(file, kSide); }, keep,
      [keep](const QString&) { keep({}); });
}

}  // namespace calotype::ui
