#include "ui/checkpoints/checkpoints_page.h"

namespace calotype::ui {

CheckpointsPage::CheckpointsPage(RunListModel*) {}
void CheckpointsPage::showRun(const fs::path&) {}

}  // namespace calotype::ui
