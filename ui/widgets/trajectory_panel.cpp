#include "ui/widgets/trajectory_panel.h"

#include <QGridLayout>

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr int kLeastHeightWithTwoRows = 320;
constexpr int kLeastHeightWithClips = 236;

QString adviceFor(const Preview& preview) {
  if (preview.sample >= std::ssize(preview.index.samples))
    return TrajectoryPanel::tr("Once there are samples, choose one to see it come out of the noise.");
  const std::optional<int> traced = preview.firstTraced();
  if (!traced || !preview.index.has_rows)
    return TrajectoryPanel::tr("preview.trajectory_frames says how many frames a preview keeps.");
  return TrajectoryPanel::tr("Choose a sample of the column “%1”.")
      .arg(toQt(preview.index.samples[*traced].caption).section(" · ", -1));
}

}  // namespace

TrajectoryPanel::TrajectoryPanel(PreviewModel* previews)
    : previews_(previews),
      caption_(new ElidedLabel("muted")),
      kind_(makeSegments(tr("Trajectory shows"), {tr("State"), tr("Estimate")})),
      student_(new TrajectoryRow(tr("Current frame"), tr("Filmstrip"), tr("Reference"))),
      teacher_(new TrajectoryRow(tr("Teacher's current frame"), tr("Teacher's filmstrip"),
                                 tr("Teacher's earliest picture"))),
      refinement_(new RefinementRow),
      play_(makeIconButton(tr("Play"), themeIcon("play"))),
      slider_(makeSlider(tr("Denoising step"))),
      position_(makeLabel({}, "help")),
      experts_(new ExpertBand),
      clipIcon_(makeIconView(themeIcon("film", "muted"), 16)),
      clipSlider_(makeSlider(tr("Clip frame of the trajectory"))),
      clipPosition_(makeLabel({}, "help")),
      scrubber_(new QWidget),
      body_(new QWidget),
      empty_(new EmptyState("film")) {
  setProperty("role", "card");
  kind_->setTabToolTip(0, tr("The noisy picture that the sampler holds"));
  kind_->setTabToolTip(1, tr("What the model expects the clean picture to be"));
  layOutScrubber();

  QVBoxLayout* body = makeColumn({}, 2);
  body->addWidget(student_, 1);
  body->addWidget(teacher_, 1);
  body->addWidget(refinement_, 1);
  body->addWidget(scrubber_);
  body_->setLayout(body);
  QHBoxLayout* header = makeRow({makeLabel(tr("Trajectory"), "heading"), kind_});
  header->insertWidget(1, caption_, 1);
  QVBoxLayout* column = makeColumn({}, 4);
  column->setContentsMargins(11, 6, 9, 5);
  column->addLayout(header);
  column->addWidget(body_, 1);
  column->addWidget(empty_, 1);
  setLayout(column);

  timer_.setInterval(160);
  connect(&timer_, &QTimer::timeout, this, &TrajectoryPanel::advance);
  connect(play_, &QToolButton::clicked, this, [this] { setPlaying(!timer_.isActive()); });
  connect(slider_, &QSlider::valueChanged, this, &TrajectoryPanel::showFrame);
  connect(slider_, &QSlider::sliderPressed, this, [this] { setPlaying(false); });
  for (const TrajectoryRow* row : {student_, teacher_}) {
    connect(row, &TrajectoryRow::chosen, this, [this](int frame) {
      setPlaying(false);
      slider_->setValue(frame);
    });
  }
  connect(clipSlider_, &QSlider::valueChanged, this, &TrajectoryPanel::showTrajectory);
  connect(kind_, &QTabBar::currentChanged, this, &TrajectoryPanel::showTrajectory);
  connect(previews, &PreviewModel::shownChanged, this, &TrajectoryPanel::showTrajectory);
  showTrajectory();
}

void TrajectoryPanel::layOutScrubber() {
  for (QLabel* label : {position_, clipPosition_}) label->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  for (QSlider* slider : {slider_, clipSlider_}) {
    slider->setRange(0, 0);
    slider->setPageStep(1);
  }
  auto* grid = new QGridLayout(scrubber_);
  grid->setContentsMargins({});
  grid->setHorizontalSpacing(6);
  grid->setVerticalSpacing(0);
  grid->addWidget(experts_, 0, 1);
  grid->addWidget(play_, 1, 0);
  grid->addWidget(slider_, 1, 1);
  grid->addWidget(position_, 1, 2);
  grid->addWidget(clipIcon_, 2, 0, Qt::AlignCenter);
  grid->addWidget(clipSlider_, 2, 1);
  grid->addWidget(clipPosition_, 2, 2);
  grid->setColumnStretch(1, 1);
}

void TrajectoryPanel::showClipFrame(const Preview& preview) {
  const bool hasRows = preview.stripRows() > 1;
  for (QWidget* widget : std::initializer_list<QWidget*>{clipIcon_, clipSlider_, clipPosition_})
    widget->setVisible(hasRows);
  const QSignalBlocker quiet(clipSlider_);
  clipSlider_->setMaximum(preview.stripRows() - 1);
  if (hasRows) {
    clipPosition_->setText(frameText(preview.index.strip_rows[clipSlider_->value()],
                                     std::max<int64_t>(preview.index.clip_frames, 1)));
  }
}

void TrajectoryPanel::showTrajectory() {
  const Preview preview = previews_->shown().value_or(Preview{});
  const TeacherPreview teacher = preview.teacher.value_or(TeacherPreview{});
  const bool hasSample = preview.sample < std::ssize(preview.index.samples);
  const bool hasTeacher = preview.teacher.has_value();
  const bool showsStates = kind_->currentIndex() == 0;
  showClipFrame(preview);
  experts_->setSpans(expertSpans(preview.index));
  const auto chosenRow = [&](const QList<QImage>& cells) {
    const auto steps = std::ssize(preview.index.frames);
    return cells.mid(clipSlider_->value() * steps, steps);
  };
  const QList<QImage> frames = chosenRow(showsStates ? preview.states : preview.estimates);
  const QList<QImage> teacherFrames = chosenRow(showsStates ? teacher.states : teacher.estimates);
  const auto count = static_cast<int>(std::max(frames.size(), teacherFrames.size()));

  // By the grid and not by the sample, or choosing a sample would move the grid under the mouse.
  setMinimumHeight(preview.hasTeachers() || preview.hasRefinements() ? kLeastHeightWithTwoRows
                   : preview.stripRows() > 1                         ? kLeastHeightWithClips
                                                                     : 0);
  caption_->setText(hasSample ? toQt(preview.index.samples[preview.sample].caption) : QString());
  const bool hasPictures = count > 0 || hasTeacher;
  body_->setVisible(hasPictures);
  empty_->setVisible(!hasPictures);
  scrubber_->setVisible(count > 0);
  kind_->setEnabled(!preview.states.isEmpty() || !preview.estimates.isEmpty() || !teacher.states.isEmpty() ||
                    !teacher.estimates.isEmpty());
  empty_->setText(hasSample ? tr("None was recorded") : tr("No sample to follow"), adviceFor(preview));

  const QString earliestStep = formatCount(preview.earliest.step);
  student_->present({.title = hasTeacher ? tr("Student") : QString(),
                     .frames = frames,
                     .underlines = experts_->frameColors(),
                     .isClip = preview.stripRows() > 1,
                     .finished = preview.pictures.value(preview.sample),
                     .still = teacher.reference,
                     .stillTitle = tr("Reference"),
                     .stillHelp = tr("The picture that the teacher was shown")});
  teacher_->present(
      {.title = tr("Teacher"),
       .frames = teacherFrames,
       .finished = teacher.picture.value_or(QImage()),
       .still = teacher.earliest,
       .stillTitle = tr("Teacher, step %1").arg(earliestStep),
       .stillHelp = tr("What the teacher drew on this noise at training step %1").arg(earliestStep)});
  teacher_->setVisible(hasTeacher);
  refinement_->setVisible(count > 0 && preview.hasRefinements());
  if (count == 0) {
    setPlaying(false);
    return;
  }
  auto curves = preview.index.samples[preview.sample].curves;
  refinement_->present({.changes = chosenRow(preview.changes),
                        .entropies = curves["entropy"],
                        .lastStep = preview.index.frames.back().step,
                        .isClip = preview.stripRows() > 1});
  const bool wasAtEnd = slider_->value() == slider_->maximum();
  slider_->setMaximum(count - 1);
  if (wasAtEnd) slider_->setValue(slider_->maximum());
  showFrame();
}

void TrajectoryPanel::showFrame() {
  const int at = slider_->value();
  if (!previews_->shown() || at >= std::ssize(previews_->shown()->index.frames)) return;
  const std::vector<TrajectoryFrame>& frames = previews_->shown()->index.frames;
  const auto describe = [&](int64_t step, double noise) {
    return tr("Step %1 of %2 · noise %3").arg(step).arg(frames.back().step).arg(noise, 0, 'f', 2);
  };
  student_->showFrame(at);
  teacher_->showFrame(at);
  refinement_->showFrame(at, frames[at].step);
  position_->setFixedWidth(position_->fontMetrics().horizontalAdvance(describe(frames.back().step, 0)) + 8);
  position_->setText(describe(frames[at].step, frames[at].noise_level));
}

void TrajectoryPanel::setPlaying(bool playing) {
  if (playing && slider_->value() == slider_->maximum()) slider_->setValue(0);
  playing ? timer_.start() : timer_.stop();
  play_->setIcon(themeIcon(playing ? "pause" : "play"));
  play_->setToolTip(playing ? tr("Stop playing") : tr("Play"));
  play_->setAccessibleName(play_->toolTip());
}

void TrajectoryPanel::advance() {
  slider_->setValue(slider_->value() + 1);
  if (slider_->value() == slider_->maximum()) setPlaying(false);
}

}  // namespace calotype::ui
