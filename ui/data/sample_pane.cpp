#include "ui/data/sample_pane.h"

#include <QPainter>

#include <algorithm>

#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

enum FactRow { kClassRow, kTrainedCaptionRow, kFileRow, kBucketRow, kUseRow, kLossRow, kMismatchRow };

constexpr int kReferenceHeight = 48;

}  // namespace

SamplePane::SamplePane(DataService* service)
    : service_(service),
      name_(new ElidedLabel("heading")),
      picture_(new CropView),
      player_(new ClipPlayer),
      references_(named(new QLabel, tr("Reference pictures"))),
      facts_(new QFormLayout),
      editor_(new CaptionEditor(service)) {
  setProperty("role", "card");
  setMinimumWidth(300);
  references_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  facts_->setHorizontalSpacing(12);
  facts_->setVerticalSpacing(2);
  for (const QString& title :
       {tr("Class"), tr("Prompt"), tr("File"), tr("Bucket"), tr("Use"), tr("Loss"), tr("Mismatch")})
    facts_->addRow(makeLabel(title, "muted"), new ElidedLabel);
  facts_->addRow(makeLabel(tr("References"), "muted"), references_);
  QVBoxLayout* column = makeColumn({name_}, 8);
  column->setContentsMargins(12, 10, 12, 12);
  column->addWidget(picture_, 5);
  column->addWidget(player_);
  column->addLayout(facts_);
  column->addWidget(editor_, 2);
  setLayout(column);

  connect(player_, &ClipPlayer::frameChanged, this, &SamplePane::showFrame);
  connect(editor_, &CaptionEditor::reverted, this, [this] { showSample(wanted_); });
  // What was typed is the prompt now, but for the trigger word and suffix, which the next look adds.
  connect(editor_, &CaptionEditor::saved, this, [this] { facts_->setRowVisible(kTrainedCaptionRow, false); });
  reset({});
}

void SamplePane::reset(const DataSummary& summary) {
  summary_ = summary;
  isFetching_ = false;
  editor_->reset();
  showSample(-1);
}

void SamplePane::showSample(int id) {
  wanted_ = id;
  editor_->wait();
  id < 0 ? present({}) : fetch();
}

void SamplePane::fetch() {
  if (std::exchange(isFetching_, true)) return;
  const auto take = [this, asked = wanted_](const SampleDetails& details) {
    isFetching_ = false;
    asked == wanted_ ? present(details) : showSample(wanted_);
  };
  const int side = qRound(std::max({picture_->width(), picture_->height(), 384}) * devicePixelRatio());
  service_->ask({{"ask", "detail"}, {"id", wanted_}, {"side", side}}, readSampleDetails, take,
                [take](const QString& message) { take({.facts = {.problem = message}}); });
}

void SamplePane::present(const SampleDetails& details) {
  details_ = details;
  const SampleFacts& facts = details.facts;
  name_->setText(facts.id < 0 ? tr("No sample") : facts.name);
  picture_->setNote(facts.problem.isEmpty() ? tr("Choose a sample to see it whole.")
                                            : tr("There is no picture: %1").arg(facts.problem));
  player_->setClip(static_cast<int>(details.frames.size()), summary_.frameRate);
  showFrame();
  showFacts();
  showReferences();
  editor_->showSample(details);
}

void SamplePane::showFrame() {
  if (details_.frames.isEmpty()) return;
  const SampleFacts& facts = details_.facts;
  const QTransform toShares = QTransform::fromScale(1.0 / facts.size.width(), 1.0 / facts.size.height());
  picture_->setPicture(details_.frames.value(player_->frame(), details_.frames.front()),
                       toShares.mapRect(QRectF(facts.crop)));
}

void SamplePane::showFacts() {
  const SampleFacts& facts = details_.facts;
  const auto tell = [&](FactRow row, QStringList parts) {
    parts.removeAll(QString());
    qobject_cast<QLabel*>(facts_->itemAt(row, QFormLayout::FieldRole)->widget())->setText(parts.join(", "));
    facts_->setRowVisible(row, facts.id >= 0 && !parts.isEmpty());
  };
  const auto when = [](bool applies, const QString& text) { return applies ? text : QString(); };
  const double lost =
      1 - 1.0 * facts.crop.width() * facts.crop.height() / facts.size.width() / facts.size.height();
  const bool differs = details_.caption && details_.caption->text != facts.caption;

  tell(kClassRow, {facts.className});
  tell(kTrainedCaptionRow,
       {summary_.readsCaptions ? when(differs, asOneLine(facts.caption))
                               : when(details_.caption.has_value(), tr("This model reads no captions"))});
  tell(kFileRow, {QString("%1 × %2").arg(facts.size.width()).arg(facts.size.height()),
                  when(!facts.part.isEmpty(), tr("part %1").arg(facts.part)),
                  when(facts.isMasked, tr("masked where hatched"))});
  tell(kBucketRow,
       {bucketTitle(facts.bucket),
        when(lost >= 0.005, (summary_.cropsAtRandom ? tr("%1% cropped at random") : tr("%1% cropped"))
                                .arg(qRound(100 * lost)))});
  tell(kUseRow, {facts.split == "training"     ? tr("Training")
                 : facts.split == "validation" ? tr("Held out for validation")
                                               : tr("Left out: too long for a pack"),
                 when(facts.repeats != 1, tr("%1 times an epoch").arg(facts.repeats))});
  tell(kLossRow,
       {when(facts.loss.has_value(), tr("%1 from the usual").arg(deviationText(facts.loss.value_or(0)))),
        when(facts.uses > 1, tr("over %1 uses").arg(formatCount(facts.uses)))});
  tell(kMismatchRow, {when(facts.mismatch.has_value(),
                           tr("%1 from the usual").arg(deviationText(facts.mismatch.value_or(0))))});
}

void SamplePane::showReferences() {
  const auto count = static_cast<int>(details_.references.size());
  facts_->setRowVisible(references_, count > 0);
  if (count == 0) return;
  QPixmap strip(QSize(count * (kReferenceHeight + 4), kReferenceHeight) * devicePixelRatio());
  strip.setDevicePixelRatio(devicePixelRatio());
  strip.fill(Qt::transparent);
  QPainter painter(&strip);
  for (int at = 0; at < count; ++at)
    drawSamplePicture(painter, {at * (kReferenceHeight + 4), 0, kReferenceHeight, kReferenceHeight},
                      details_.references[at]);
  painter.end();
  references_->setPixmap(strip);
}

}  // namespace calotype::ui
