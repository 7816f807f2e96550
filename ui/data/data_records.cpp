#include "ui/data/data_records.h"

#include <QPainter>

#include <cmath>

#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

/// Hatched, so that it shows on light and dark pictures alike.
constexpr QColor kMaskTint(72, 66, 112);
constexpr QColor kMaskHatch(170, 162, 220);
constexpr double kMaskOpacity = 0.65;

QString textIn(const Json& object, const char* key) {
  return toQt(object.value(key, ""));
}

template <class Number>
std::optional<Number> numberIn(const Json& object, const char* key) {
  return object.contains(key) && object[key].is_number() ? std::optional(object[key].get<Number>())
                                                         : std::nullopt;
}

QImage pictureIn(const Json& encoded) {
  const QByteArray bytes =
      QByteArray::fromBase64(QByteArray::fromStdString(encoded.get_ref<const std::string&>()));
  return QImage::fromData(bytes).convertToFormat(QImage::Format_RGB32);
}

/// Null without a mask.
QImage tintIn(const Json& record) {
  if (!record.contains("mask")) return {};
  QImage untrained = pictureIn(record["mask"]).convertToFormat(QImage::Format_Grayscale8);
  untrained.invertPixels();
  QImage tint(untrained.size(), QImage::Format_ARGB32_Premultiplied);
  tint.fill(kMaskTint);
  QPainter(&tint).fillRect(tint.rect(), QBrush(kMaskHatch, Qt::BDiagPattern));
  tint.setAlphaChannel(untrained);
  return tint;
}

QImage tinted(QImage picture, const QImage& tint) {
  if (tint.isNull() || picture.isNull()) return picture;
  QPainter painter(&picture);
  painter.setOpacity(kMaskOpacity);
  painter.drawImage(picture.rect(), tint);
  painter.end();
  return picture;
}

RankingSteps rankingIn(const Json& answer) {
  const Json& ranking = answer.at("ranking");
  return {numberIn<int64_t>(ranking, "loss_step"), numberIn<int64_t>(ranking, "mismatch_step"),
          textIn(ranking, "problem")};
}

SampleFacts factsIn(const Json& record) {
  const Json& crop = record.at("crop");
  return {.id = record.at("id"),
          .source = record.at("source"),
          .name = textIn(record, "name"),
          .caption = textIn(record, "caption"),
          .className = textIn(record, "class"),
          .bucket = textIn(record, "bucket"),
          .split = textIn(record, "split"),
          .part = record.contains("part") ? QObject::tr("%1 of %2")
                                                .arg(record["part"].at(0).get<int>())
                                                .arg(record["part"].at(1).get<int>())
                                          : QString(),
          .problem = textIn(record, "problem"),
          .size = QSize(record.at("width"), record.at("height")),
          .crop = QRect(crop.at("left"), crop.at("top"), crop.at("width"), crop.at("height")),
          .frames = record.at("frames"),
          .isMasked = record.at("masked"),
          .repeats = record.at("repeats"),
          .uses = record.at("uses"),
          .loss = numberIn<double>(record, "relative_loss"),
          .mismatch = numberIn<double>(record, "mismatch")};
}

}  // namespace

DataSummary readDataSummary(const Json& answer) {
  const Json& told = answer.at("summary");
  DataSummary summary{.ranking = rankingIn(told), .problem = textIn(told, "problem")};
  if (!summary.problem.isEmpty()) {
    for (const Json& sample : told.at("highest"))
      summary.highest.append({textIn(sample, "name"), deviationText(sample.at("relative_loss"))});
    return summary;
  }
  summary.standIn = textIn(told, "stand_in");
  summary.total = told.at("total");
  summary.heldOut = told.at("validation");
  summary.readsCaptions = told.at("reads_captions");
  summary.cropsAtRandom = told.at("random_crop");
  summary.frameRate = numberIn<double>(told, "frame_rate").value_or(0);
  for (const Json& source : told.at("sources")) summary.sources << toQt(source);
  for (const Json& warning : told.at("warnings")) summary.warnings << toQt(warning);
  for (const Json& bucket : told.at("buckets")) {
    summary.buckets.append({textIn(bucket, "name"), QSize(bucket.at("width"), bucket.at("height")),
                            bucket.at("frames"), bucket.at("samples")});
  }
  for (const Json& file : told.at("skipped")) {
    const QString source = summary.sources.size() > 1 ? summary.sources.value(file.at("source")) + ": " : "";
    summary.skipped.append({source + textIn(file, "file"), asSentence(textIn(file, "reason"))});
  }
  return summary;
}

SampleList readSampleList(const Json& answer) {
  return {answer.at("ids"), rankingIn(answer)};
}

QList<SampleTile> readSampleTiles(const Json& answer) {
  QList<SampleTile> tiles;
  for (const Json& record : answer.at("samples")) {
    tiles.append({factsIn(record), record.contains("thumbnail")
                                       ? tinted(pictureIn(record["thumbnail"]), tintIn(record))
                                       : QImage()});
  }
  return tiles;
}

SampleDetails readSampleDetails(const Json& answer) {
  SampleDetails details{.facts = factsIn(answer), .captionRefusal = textIn(answer, "caption_refusal")};
  if (answer.contains("caption_file")) details.caption = readStoredCaption(answer["caption_file"]);
  if (!details.facts.problem.isEmpty()) return details;
  const QImage tint = tintIn(answer);
  for (const Json& frame : answer.at("pictures")) details.frames << tinted(pictureIn(frame), tint);
  for (const Json& reference : answer.at("references")) details.references << pictureIn(reference);
  return details;
}

StoredCaption readStoredCaption(const Json& answer) {
  return {textIn(answer, "file"), textIn(answer, "text"), textIn(answer, "version")};
}

QString deviationText(double deviations) {
  return QString("%1%2σ").arg(deviations <= -0.05 ? "−" : "+", QString::number(std::abs(deviations), 'f', 1));
}

QString bucketTitle(const QString& name) {
  return QString(name).replace('x', " × ");
}

}  // namespace calotype::ui
