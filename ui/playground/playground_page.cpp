#include "ui/playground/playground_page.h"

namespace calotype::ui {

PlaygroundPage::PlaygroundPage(RunListModel*) {}
void PlaygroundPage::choose(const ModelChoice&) {}

}  // namespace calotype::ui
