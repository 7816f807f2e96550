#include "ui/widgets/noise_map_panel.h"

namespace calotype::ui {

NoiseMapPanel::NoiseMapPanel(PlotControls* controls) : controls_(controls), grid_(new QGridLayout(this)) {
  grid_->setContentsMargins({});
  grid_->setSpacing(8);
  controls->drawWith(this, [this] { draw(); });
}

void NoiseMapPanel::setRuns(const std::vector<std::pair<const RunHistory*, QString>>& runs) {
  qDeleteAll(std::exchange(plots_, {}));
  const int columns = runs.size() <= 2 ? 1 : runs.size() == 4 ? 2 : 3;
  for (const auto& [history, title] : runs) {
    const auto place = static_cast<int>(plots_.size());
    NoiseMapPlot* plot = plots_.emplace_back(new NoiseMapPlot(history, title));
    plot->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    plot->setMinimumHeight(150);
    grid_->addWidget(plot, place / columns, place % columns);
    controls_->drive(plot);
  }
  controls_->scheduleDraw();
}

void NoiseMapPanel::draw() {
  const PlotView view = controls_->view();
  std::vector<double> values;
  for (NoiseMapPlot* plot : plots_) {
    const std::vector<double> more = plot->pool(view);
    values.insert(values.end(), more.begin(), more.end());
  }
  const HeatScale scale = HeatScale::covering(std::move(values), view.isLog);
  for (NoiseMapPlot* plot : plots_) plot->draw(scale);
}

}  // namespace calotype::ui
