#include "ui/overlay/overlay_page.h"

namespace calotype::ui {

OverlayPage::OverlayPage(RunListModel*) {}
void OverlayPage::addRun(const fs::path&) {}

}  // namespace calotype::ui
