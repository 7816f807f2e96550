#include "ui/widgets/report_view.h"

#include "ui/models/qt_text.h"

namespace calotype::ui {

ReportView::ReportView()
    : verdict_(new Banner(tr("Connection test"))),
      empty_(new EmptyState("server")),
      facts_(makeForm()),
      factsArea_(makeScrollArea(makeHolder(facts_))),
      output_(named(new LogView, tr("Build output"))) {
  setProperty("role", "card");
  facts_->setContentsMargins(6, 4, 6, 4);
  facts_->setVerticalSpacing(5);
  output_->setProperty("role", "bare");
  output_->setPlaceholderText({});
  QVBoxLayout* column = makeColumn({verdict_});
  for (QWidget* body : std::initializer_list<QWidget*>{empty_, factsArea_, output_})
    column->addWidget(body, 1);
  column->setContentsMargins(8, 8, 8, 8);
  setLayout(column);
}

void ReportView::present(const MachineReport& report) {
  using enum MachineReport::State;
  if (report.state == Failed) {
    verdict_->present(Banner::Tone::Error, report.summary);
  } else if (report.state == Installing) {
    verdict_->present(Banner::Tone::Info, tr("Building Calotype there. The first time takes some minutes."));
  } else if (report.state == Answered && report.problems.isEmpty()) {
    verdict_->present(Banner::Tone::Info, tr("Connected. All is well."));
  } else {
    verdict_->present(Banner::Tone::Warning, report.problems.join('\n'));
  }
  while (facts_->rowCount() > 0) facts_->removeRow(0);
  for (const std::vector<std::string>& fact : report.facts)
    facts_->addRow(makeLabel(toQt(fact[0]), "muted"), makeParagraph(toQt(fact[1])));
  output_->clear();
  if (!report.buildOutput.isEmpty()) output_->addLines(report.buildOutput.join('\n'));
  const bool showsBuild = report.state == Installing || !report.buildOutput.isEmpty();
  output_->setVisible(showsBuild);
  empty_->setVisible(report.state == Unknown || report.state == Asking);
  factsArea_->setVisible(!showsBuild && empty_->isHidden());
  empty_->setText(
      report.state == Asking ? tr("Connecting…") : tr("Not tested yet"),
      tr("Calotype logs in with your ssh config and keys. It never asks for a password, and trusts "
         "only the host keys that ssh does."));
}

}  // namespace calotype::ui
