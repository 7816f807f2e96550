#include "ui/widgets/choice_grid.h"

#include "ui/models/qt_text.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

ChoiceGrid::ChoiceGrid(int columns) : columns_(columns), grid_(new QGridLayout(this)) {
  grid_->setContentsMargins(0, 3, 0, 3);
  grid_->setVerticalSpacing(2);
  for (int column = 0; column < columns; ++column) grid_->setColumnStretch(column, 1);
}

void ChoiceGrid::setChoices(const QList<Choice>& choices) {
  const QStringList before = chosen();
  for (QCheckBox* box : std::exchange(boxes_, {})) delete box->parentWidget();
  for (int at = 0; at < choices.size(); ++at) {
    const Choice& choice = choices[at];
    auto* box = boxes_.emplace_back(named(new QCheckBox(choice.name), choice.name));
    box->setObjectName(choice.key);
    box->setAccessibleDescription(choice.note);
    box->setChecked(before.contains(choice.key));
    box->setFixedHeight(kFieldHeight - 6);
    connect(box, &QCheckBox::toggled, this, &ChoiceGrid::changed);
    QWidget* cell =
        makeHolder(makeRow({box, makeLabel(choice.note, choice.warns ? "caution" : "help"), nullptr}, 6));
    cell->setToolTip(plainToolTip(choice.details));
    cell->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    grid_->addWidget(cell, at / columns_, at % columns_);
  }
}

QStringList ChoiceGrid::chosen() const {
  QStringList keys;
  for (const QCheckBox* box : boxes_) {
    if (box->isChecked()) keys << box->objectName();
  }
  return keys;
}

void ChoiceGrid::setChosen(const QStringList& keys) {
  for (QCheckBox* box : std::as_const(boxes_)) box->setChecked(keys.contains(box->objectName()));
}

}  // namespace calotype::ui
