#include "ui/widgets/ranks_panel.h"

#include "core/base/text.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

QString shortSeconds(double seconds) {
  return seconds < 1 ? RanksPanel::tr("%1 ms").arg(1000 * seconds, 0, 'f', 0)
                     : RanksPanel::tr("%1 s").arg(seconds, 0, 'f', 1);
}

RowTable::Cell shareCell(double share) {
  return {.text = QString("%1%").arg(100 * share, 0, 'f', 0), .share = share};
}

RowTable::Row rowOfRank(const RankReading& rank) {
  using Cell = RowTable::Cell;
  const Cell unknown{"–", "faint"};
  const bool hasWait = rank.wait_seconds && rank.step_seconds > 0;
  return {QString::number(rank.rank),
          {{QString::number(rank.rank)},
           {toQt(rank.host)},
           {deviceText(rank.device)},
           rank.samples_per_second
               ? Cell{QString::number(*rank.samples_per_second, 'f', *rank.samples_per_second < 10 ? 2 : 1)}
               : unknown,
           rank.step_seconds ? Cell{shortSeconds(*rank.step_seconds)} : unknown,
           hasWait ? shareCell(*rank.wait_seconds / *rank.step_seconds) : unknown,
           rank.memory_bytes ? Cell{toQt(format_bytes(*rank.memory_bytes))} : unknown,
           rank.gpu_use ? shareCell(*rank.gpu_use) : unknown}};
}

}  // namespace

RanksPanel::RanksPanel()
    : step_(makeLabel({}, "muted")),
      table_(new RowTable(tr("Ranks"), {{tr("Rank")},
                                        {tr("Machine"), Qt::AlignLeft, true},
                                        {tr("Device")},
                                        {tr("Samples/s"), Qt::AlignRight},
                                        {tr("Step time"), Qt::AlignRight},
                                        {tr("Waiting"), Qt::AlignRight},
                                        {tr("Memory"), Qt::AlignRight},
                                        {tr("GPU use"), Qt::AlignRight}})),
      empty_(new EmptyState("server")),
      advice_(
          makeParagraph(tr("Waiting is the share of a step that a rank spends on the others. The one that "
                           "waits least sets the pace."),
                        "help")) {
  setProperty("role", "card");
  table_->setSelectionMode(QAbstractItemView::NoSelection);
  empty_->setText(tr("No readings yet"),
                  tr("Each rank reports after its first step, and then every few seconds."));
  QHBoxLayout* heading = makeRow({makeLabel(tr("Ranks"), "heading"), nullptr, step_});
  heading->setContentsMargins(8, 0, 8, 0);
  advice_->setContentsMargins(8, 0, 8, 0);
  QVBoxLayout* column = makeColumn({advice_}, 6);
  column->insertLayout(0, heading);
  column->insertWidget(1, table_, 1);
  column->insertWidget(2, empty_, 1);
  column->setContentsMargins(4, 9, 4, 9);
  setLayout(column);
  present({});
}

void RanksPanel::present(const RunHistory& history) {
  QList<RowTable::Row> rows;
  for (const RankReading& rank : history.ranks()) rows << rowOfRank(rank);
  table_->setRows(rows);
  table_->setVisible(!rows.isEmpty());
  empty_->setVisible(rows.isEmpty());
  advice_->setVisible(rows.size() > 1);
  step_->setText(rows.isEmpty() ? QString() : tr("at step %1").arg(formatCount(history.ranks_step())));
}

}  // namespace calotype::ui
