#include "ui/widgets/config_form.h"

#include <QScrollBar>

#include "core/base/text.h"

namespace calotype::ui {

ConfigForm::ConfigForm(ConfigDocument* config)
    : config_(config),
      level_(makeSegments(tr("Settings shown"), {tr("Basic"), tr("Advanced")})),
      search_(named(new QLineEdit, tr("Find a setting"))),
      frozen_(makeParagraph(tr("The form waits until the text is valid YAML again."), "problem")),
      noMatch_(new EmptyState("settings")),
      sections_(makeColumn({}, 18)) {
  setProperty("role", "card");
  level_->setTabToolTip(0, tr("The main settings, and all that this config gives"));
  level_->setTabToolTip(1, tr("Every setting"));
  search_->setPlaceholderText(tr("Find a setting"));
  search_->setFixedWidth(190);
  frozen_->setContentsMargins(16, 8, 16, 8);
  noMatch_->setText(tr("No setting matches"), tr("The search covers names, keys and help texts."));

  auto* content = new QWidget;
  QVBoxLayout* page = makeColumn();
  page->setContentsMargins(16, 14, 6, 16);
  page->addLayout(sections_);
  page->addWidget(noMatch_, 1);
  page->addStretch();
  content->setLayout(page);
  scroll_ = makeScrollArea(content);

  QHBoxLayout* bar = makeRow({level_, nullptr, search_});
  bar->setContentsMargins(10, 8, 10, 8);
  QVBoxLayout* column = makeColumn({makeFrame("rule"), frozen_, scroll_}, 0);
  column->insertLayout(0, bar);
  setLayout(column);
  frozen_->hide();
  noMatch_->hide();

  QAction* find = makeAction(this, tr("Find a setting"), {}, QKeySequence::Find);
  connect(find, &QAction::triggered, this, [this] { search_->setFocus(Qt::ShortcutFocusReason); });
  connect(config, &ConfigDocument::readingChanged, this, &ConfigForm::refresh);
  connect(config, &ConfigDocument::opened, this, [this] {
    search_->clear();
    scroll_->verticalScrollBar()->setValue(0);
  });
  connect(level_, &QTabBar::currentChanged, this, &ConfigForm::filter);
  connect(search_, &QLineEdit::textChanged, this, &ConfigForm::filter);
}

void ConfigForm::refresh() {
  const Schema& schema = config_->settings().schema();
  std::vector<std::string> shape;
  shape.reserve(schema.fields.size());
  for (const Field& field : schema.fields) {
    shape.push_back(
        cat(field.key, static_cast<int>(field.type), field.is_list, field.choices.empty(), field.help));
  }
  if (shape != shape_) rebuild(schema);
  shape_ = std::move(shape);

  for (const Group& group : groups_) {
    group.widget->setEnabled(config_->isValidYaml());
    for (FieldRow* row : group.rows) row->refresh();
  }
  frozen_->setVisible(!config_->isValidYaml());
  filter();
}

void ConfigForm::rebuild(const Schema& schema) {
  for (const Group& group : std::exchange(groups_, {})) {
    group.widget->hide();
    group.widget->deleteLater();  // one of its inputs may be in the middle of a signal
  }
  QWidget* previous = search_;
  for (const Section& section : schema.sections) {
    Group& group = groups_.emplace_back(Group{new QWidget, {}});
    QHBoxLayout* heading = makeRow({makeLabel(toQt(section.title).toUpper(), "caption")}, 10);
    heading->addWidget(makeFrame("rule"), 1);
    heading->setContentsMargins(0, 0, 6, 0);
    QVBoxLayout* column = makeColumn({}, 11);
    column->addLayout(heading);
    group.widget->setLayout(column);
    sections_->addWidget(group.widget);
    for (const Field* field : schema.fields_of(section.name)) {
      FieldRow* row = group.rows.emplace_back(new FieldRow(config_, *field));
      column->addWidget(row);
      connect(row, &FieldRow::focused, this, [this, key = field->key] { emit fieldFocused(key); });
      // The rows are made after the widgets that follow the form, so Tab would reach them last.
      for (QWidget* stop : QList{row->input()} + row->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        if (stop == previous || (stop != row->input() && qobject_cast<QToolButton*>(stop) == nullptr))
          continue;
        setTabOrder(previous, stop);
        previous = stop;
      }
    }
  }
}

void ConfigForm::filter() {
  const QString word = search_->text().trimmed();
  bool anyShown = false;
  for (const Group& group : groups_) {
    bool groupShown = false;
    for (FieldRow* row : group.rows) {
      const Field& field = row->field();
      const bool shown =
          word.isEmpty()
              ? level_->currentIndex() == 1 || row->isProminent()
              : toQt(cat(field.key, " ", field.label, " ", field.help)).contains(word, Qt::CaseInsensitive);
      row->setVisible(shown);
      groupShown |= shown;
    }
    group.widget->setVisible(groupShown);
    anyShown |= groupShown;
  }
  noMatch_->setVisible(!anyShown && !word.isEmpty());
}

QWidget* ConfigForm::reveal(const std::string& key) {
  for (const Group& group : groups_) {
    for (FieldRow* row : group.rows) {
      if (row->field().key != key || row->isHidden()) continue;
      scroll_->ensureWidgetVisible(row, 0, 40);
      return row->input();
    }
  }
  return nullptr;
}

void ConfigForm::revealLine(int line) {
  for (const Field& field : config_->settings().schema().fields) {
    if (config_->lineOf(field.key) == line) reveal(field.key);
  }
}

}  // namespace calotype::ui
