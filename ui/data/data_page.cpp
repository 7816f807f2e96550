#include "ui/data/data_page.h"

namespace calotype::ui {

DataPage::DataPage(RunListModel*) {}
void DataPage::showRun(const fs::path&) {}
void DataPage::showConfig(const fs::path&) {}

}  // namespace calotype::ui
