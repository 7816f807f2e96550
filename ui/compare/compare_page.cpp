#include "ui/compare/compare_page.h"

namespace calotype::ui {

ComparePage::ComparePage(RunListModel*) {}
void ComparePage::compare(const ModelChoices&) {}

}  // namespace calotype::ui
