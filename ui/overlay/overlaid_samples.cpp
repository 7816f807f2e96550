#include "ui/overlay/overlaid_samples.h"

#include <QPainter>

#include "ui/overlay/overlay_run_list.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/samples_panel.h"

namespace calotype::ui {
namespace {

class OverlaidSwatch : public QWidget {
 public:
  explicit OverlaidSwatch(int place) : place_(place) { setFixedSize(10, 10); }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(overlaidColor(place_));
    painter.drawEllipse(rect());
  }

 private:
  int place_;
};

}  // namespace

OverlaidSamples::OverlaidSamples(const OverlaidRuns* runs) : runs_(runs), row_(makeRow()) {
  setWidget(makeHolder(row_));
  widget()->setProperty("role", "bare");
  setWidgetResizable(true);
  setFocusPolicy(Qt::NoFocus);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setMinimumHeight(190);
  connect(runs, &OverlaidRuns::choiceChanged, this, &OverlaidSamples::rebuild);
}

void OverlaidSamples::rebuild() {
  auto before = std::exchange(panels_, {});
  for (const auto& run : runs_->chosen()) {
    const std::pair key(run->label, run->place);
    if (QWidget* known = before.take(key)) {
      panels_[key] = known;
      continue;
    }
    auto* panel = named(new SamplesPanel(&run->previews), tr("Samples of %1").arg(run->label));
    panel->followOutlook(&run->watcher);
    panel->replaceHeader(makeHeader(*run));
    panel->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    panel->setMinimumWidth(250);
    panels_[key] = panel;
  }
  qDeleteAll(before);
  for (const auto& run : runs_->chosen()) {
    QWidget* panel = panels_[{run->label, run->place}];
    row_->removeWidget(panel);
    row_->addWidget(panel, 1);
  }
}

QWidget* OverlaidSamples::makeHeader(const OverlaidRun& run) {
  auto* name = new ElidedLabel("heading");
  name->setText(run.label);
  QToolButton* open =
      named(makeIconButton(tr("Open this run"), themeIcon("open")), tr("Open %1").arg(run.label));
  open->setFixedSize(22, 22);
  connect(open, &QToolButton::clicked, this, [this, path = run.path] { emit runChosen(path); });
  QHBoxLayout* row = makeRow({new OverlaidSwatch(run.place), name, open}, 6);
  row->setStretch(1, 1);
  return makeHolder(row);
}

}  // namespace calotype::ui
