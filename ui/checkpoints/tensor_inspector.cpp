#include "ui/checkpoints/tensor_inspector.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

class TensorDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const int column = index.column();
    const bool isBad =
        index.siblingAtColumn(TensorModel::NonFinite).data(TensorModel::kSortRole).toDouble() > 0;
    const bool isAside =
        column == TensorModel::Shape || column == TensorModel::Type || column == TensorModel::NonFinite;
    painter->save();
    WholeRowView::paintCell(painter, option, index.data().toString(),
                            index.data(Qt::TextAlignmentRole).toInt(),
                            isBad     ? "danger"
                            : isAside ? "muted"
                                      : "text");
    painter->restore();
  }
};

QSortFilterProxyModel* searchOver(TensorModel* tensors) {
  auto* found = new QSortFilterProxyModel(tensors);
  found->setSourceModel(tensors);
  found->setSortRole(TensorModel::kSortRole);
  found->setFilterCaseSensitivity(Qt::CaseInsensitive);
  return found;
}

}  // namespace

TensorInspector::TensorInspector(const CheckpointRow& row, QWidget* parent)
    : QDialog(parent),
      tensors_(new TensorModel),
      found_(searchOver(tensors_)),
      table_(new WholeRowView(tr("Tensor list"), found_, fontMetrics().height() + 12)),
      histogram_(new TensorHistogram),
      summary_(new ElidedLabel("muted")) {
  setWindowTitle(tr("Tensors of %1").arg(row.choice().title));
  setAttribute(Qt::WA_DeleteOnClose);
  table_->setItemDelegate(new TensorDelegate(table_));
  table_->horizontalHeader()->setDefaultSectionSize(84);
  table_->horizontalHeader()->setSectionResizeMode(TensorModel::Name, QHeaderView::Stretch);
  table_->setColumnWidth(TensorModel::Shape, 150);
  QComboBox* role = makeComboBox(tr("Role"));
  for (const std::string& name : row.record->roles) role->addItem(toQt(name));
  role->setCurrentText(row.record->is_lora ? "lora" : "predictor");
  QLineEdit* search = makeLineEdit(tr("Find a tensor"), tr("Find a tensor"));
  search->setFixedWidth(220);
  auto* logarithmic = named(new QCheckBox(tr("Logarithmic counts")), tr("Logarithmic counts"));
  QPushButton* close = makeButton(tr("Close"));
  close->setAutoDefault(false);
  auto* title = new ElidedLabel("heading");
  title->setText(row.choice().title);

  QFrame* card = makeFrame("card");
  card->setLayout(makeColumn({table_}));
  card->layout()->setContentsMargins(6, 4, 6, 6);
  QHBoxLayout* header = makeRow({search, role});
  header->insertLayout(0, makeColumn({title, summary_}, 0), 1);
  QVBoxLayout* column = makeColumn({}, 10);
  column->setContentsMargins(16, 14, 16, 14);
  column->addLayout(header);
  column->addWidget(card, 5);
  column->addWidget(histogram_, 3);
  column->addLayout(makeRow({logarithmic, nullptr, close}));
  setLayout(column);
  tensors_->setParent(this);  // after the table, which must go first
  resize(parent->window()->size() * 0.82);

  const auto openRole = [this, role, checkpoint = CheckpointFolder(row.record->path)] {
    tensors_->open(checkpoint.weights_file(role->currentText().toStdString()));
  };
  connect(role, &QComboBox::currentIndexChanged, this, openRole);
  connect(search, &QLineEdit::textChanged, this, [this](const QString& text) {
    found_->setFilterFixedString(text.trimmed());
    showProgress();
  });
  connect(search, &QLineEdit::returnPressed, table_, qOverload<>(&QWidget::setFocus));
  connect(makeAction(this, tr("Find a tensor"), {}, QKeySequence::Find), &QAction::triggered, search,
          qOverload<>(&QWidget::setFocus));
  connect(logarithmic, &QCheckBox::toggled, histogram_, &TensorHistogram::setLogarithmic);
  connect(close, &QPushButton::clicked, this, &QDialog::reject);
  connect(table_->selectionModel(), &QItemSelectionModel::currentChanged, this, &TensorInspector::showChosen);
  connect(tensors_, &TensorModel::progressed, this, &TensorInspector::showProgress);
  connect(tensors_, &TensorModel::failed, this, [this](const QString& message) {
    table_->setEmptyText(tr("The tensors cannot be read"), asSentence(message));
  });
  openRole();
  table_->setFocus();
}

void TensorInspector::showProgress() {
  int64_t parameters = 0;
  int64_t measured = 0;
  int64_t bad = 0;
  for (const TensorModel::Entry& entry : tensors_->entries()) {
    parameters += element_count(entry.tensor.shape).value_or(0);
    measured += entry.statistics ? 1 : 0;
    bad += entry.statistics && entry.statistics->non_finite > 0 ? 1 : 0;
  }
  const int64_t count = tensors_->rowCount();
  const QString verdict = measured < count ? tr("Measured %1 so far…").arg(formatCount(measured))
                          : bad == 0
                              ? tr("All are finite.")
                              : tr("Tensors with values that are not finite: %1.").arg(formatCount(bad));
  summary_->setText(
      count == 0
          ? QString()
          : tr("%1 tensors, %2 parameters. %3").arg(formatCount(count), formatCount(parameters), verdict));
  table_->setEmptyText(count == 0 ? tr("Reading the tensors…") : tr("No tensor has that in its name"), {});
  if (!table_->currentIndex().isValid()) table_->setCurrentIndex(found_->index(0, 0));
  showChosen();
}

void TensorInspector::showChosen() {
  const QModelIndex chosen = found_->mapToSource(table_->currentIndex());
  if (!chosen.isValid()) return histogram_->showNote(tr("No tensor is chosen"));
  const TensorModel::Entry& entry = tensors_->entries().at(chosen.row());
  if (entry.statistics) return histogram_->showStatistics(entry.name, *entry.statistics);
  tensors_->prefer(chosen.row());
  histogram_->showNote(tr("Measuring…"));
}

}  // namespace calotype::ui
