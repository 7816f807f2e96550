#include "ui/widgets/refinement_row.h"

#include "ui/widgets/heat_map.h"

namespace calotype::ui {

RefinementRow::RefinementRow()
    : map_(new PictureGrid(tr("Changed digits"))),
      mapColumn_(new QWidget),
      entropy_(new EntropyPlot),
      row_(makeRow({}, 4)) {
  map_->setFocusPolicy(Qt::NoFocus);
  QLabel* title = makeLabel(tr("Changed"), "heading");
  title->setAlignment(Qt::AlignCenter);
  mapColumn_->setLayout(makeColumn({title, map_, makeHeatLegend()}, 0));
  mapColumn_->setToolTip(tr("The share of each token's digits whose guess changed in this step"));
  row_->addWidget(mapColumn_, 1);
  row_->addWidget(entropy_);
  row_->setContentsMargins(0, 5, 0, 0);
  setLayout(row_);
}

void RefinementRow::present(const Content& content) {
  changes_ = content.changes;
  mapColumn_->setVisible(!changes_.isEmpty());
  row_->setStretchFactor(entropy_, content.isClip ? 2 : 3);  // puts the map under the current frame
  entropy_->present(content.entropies, content.lastStep);
}

void RefinementRow::showFrame(int frame, int64_t step) {
  if (frame < changes_.size()) map_->setPictures({heatMapOf(changes_[frame])});
  entropy_->showStep(step);
}

}  // namespace calotype::ui
