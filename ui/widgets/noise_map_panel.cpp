#include "ui/widgets/noise_map_panel.h"

#include <algorithm>

namespace calotype::ui {

NoiseMapPanel::NoiseMapPanel(PlotControls* controls) : controls_(controls), grid_(new QGridLayout(this)) {
  grid_->setContentsMargins({});
  grid_->setSpacing(8);
  controls->drawWith(this, [this] { draw(); });
}

void NoiseMapPanel::setRuns(const std::vector<std::pair<const RunHistory*, QString>>& runs) {
  std::vector<NoiseMapPlot*> before = std::exchange(plots_, {});
  const int columns = runs.size() <= 2 ? 1 : runs.size() == 4 ? 2 : 3;
  for (const auto& [history, title] : runs) {
    const auto known = std::ranges::find(before, history, &NoiseMapPlot::history);
    NoiseMapPlot* plot = known != before.end() ? *known : new NoiseMapPlot(history, title);
    if (std::erase(before, plot) == 0) {
      plot->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
      plot->setMinimumHeight(150);
      controls_->drive(plot);
    }
    const auto place = static_cast<int>(plots_.size());
    plot->setTitle(title);
    grid_->removeWidget(plot);
    grid_->addWidget(plot, place / columns, place % columns);
    plots_.push_back(plot);
  }
  qDeleteAll(before);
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
