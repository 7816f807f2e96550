#include "ui/compare/vote_panel.h"

#include <QKeyEvent>
#include <QRandomGenerator>

#include "ui/models/qt_text.h"

namespace calotype::ui {

VotePanel::VotePanel(const CompareModel* model, Lens* lens)
    : model_(model),
      tally_(makeParagraph({}, "title")),
      advice_(makeParagraph({}, "muted")),
      start_(makeButton(tr("Start the vote"), {}, "primary")),
      question_(new ElidedLabel("heading")),
      canvas_(new PairCanvas(tr("The two to choose from"), PairCanvas::Mode::SideBySide, model, lens)) {
  const auto button = [this](const QString& text, Qt::Key key, const char* role, void (*act)(BlindVote&)) {
    QPushButton* made = buttonsByKey_[key] = makeButton(text, {}, role);
    made->setToolTip(QKeySequence(key).toString(QKeySequence::NativeText));
    connect(made, &QPushButton::clicked, this, [this, act] {
      act(*vote_);
      showVote();
      if (!isVoting()) start_->setFocus();
    });
    return made;
  };
  QHBoxLayout* buttons = makeRow(
      {button(tr("Undo"), Qt::Key_Backspace, "flat", [](BlindVote& vote) { vote.undo(); }), nullptr,
       button(tr("Left is better"), Qt::Key_Left, "", [](BlindVote& vote) { vote.cast(0); }),
       button(tr("No difference"), Qt::Key_Down, "", [](BlindVote& vote) { vote.cast({}); }),
       button(tr("Right is better"), Qt::Key_Right, "", [](BlindVote& vote) { vote.cast(1); }), nullptr,
       button(tr("End the vote"), Qt::Key_Escape, "flat", [](BlindVote& vote) { vote.end(); })});
  for (QLabel* label : std::initializer_list<QLabel*>{tally_, advice_, question_})
    label->setAlignment(Qt::AlignCenter);
  voting_ = makeHolder(makeColumn({question_, canvas_, makeHolder(buttons)}));
  resting_ = makeHolder(
      makeColumn({nullptr, tally_, advice_, makeHolder(makeRow({nullptr, start_, nullptr})), nullptr}, 14));
  setLayout(makeColumn({resting_, voting_}));

  connect(start_, &QPushButton::clicked, this, [this] {
    vote_.emplace(rowsToVoteOn(), columns_, RandomStream(QRandomGenerator::global()->generate(), "vote"));
    showVote();
    canvas_->setFocus();
  });
  connect(model, &CompareModel::modelReset, this, [this] {
    vote_.reset();
    showVote();
  });
  connect(model, &CompareModel::picturesArrived, this, &VotePanel::showVote);
  showVote();
}

void VotePanel::setColumns(int first, int second) {
  columns_ = {first, second};
  showVote();
}

std::vector<int> VotePanel::rowsToVoteOn() const {
  std::vector<int> rows;
  for (int row = 0; row < model_->rowCount() && columns_[0] != columns_[1]; ++row) {
    if (model_->pictures(row, columns_[0]) != nullptr && model_->pictures(row, columns_[1]) != nullptr)
      rows.push_back(row);
  }
  return rows;
}

QString VotePanel::tallyText() const {
  QStringList lines;
  for (const int column : vote_->columns())
    lines << tr("%1: %2").arg(toQt(model_->grid().columns[column].title()),
                              QString::number(vote_->wins(column)));
  return (lines << tr("No difference: %1").arg(vote_->wins({}))).join('\n');
}

void VotePanel::showVote() {
  resting_->setVisible(!isVoting());
  voting_->setVisible(isVoting());
  emit votingChanged();
  if (isVoting()) {
    const auto [row, columns] = vote_->round();
    canvas_->setPair(row, columns[0], columns[1]);
    question_->setText(tr("%1 of %2: %3")
                           .arg(vote_->votesCast() + 1)
                           .arg(vote_->length())
                           .arg(asOneLine(toQt(model_->grid().rows[row].title))));
    return;
  }
  const bool canStart = !rowsToVoteOn().empty();
  start_->setEnabled(canStart);
  tally_->setText(vote_ ? tallyText() : tr("Which is better?"));
  if (!vote_) {
    advice_->setText(
        canStart ? tr("The rows of A and B come in a random order, on random sides and without names.")
                 : tr("Choose two different columns that have pictures of the same rows."));
  } else if (vote_->wins(vote_->columns()[0]) == vote_->wins(vote_->columns()[1])) {
    advice_->setText(tr("Neither leads."));
  } else {
    advice_->setText(
        tr("A coin gives such a lead %1 of the time.").arg(formatPercent(vote_->chanceOfLead())));
  }
}

void VotePanel::keyPressEvent(QKeyEvent* event) {
  if (isVoting() && !event->isAutoRepeat() && buttonsByKey_.contains(event->key())) {
    buttonsByKey_[event->key()]->click();
  } else {
    QWidget::keyPressEvent(event);
  }
}

}  // namespace calotype::ui
