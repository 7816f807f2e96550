#pragma once

#include <vector>

#include "ui/widgets/field_row.h"

namespace calotype::ui {

/// A document as a form, made wholly from its schema.
class ConfigForm : public QFrame {
  Q_OBJECT

 public:
  explicit ConfigForm(ConfigDocument* config);

  /// Scrolls to a key's field. Returns that field's input, or null if it has none in view.
  QWidget* reveal(const std::string& key);
  /// Scrolls to the field of the key on a line of the text.
  void revealLine(int line);

 signals:
  void fieldFocused(const std::string& key);

 private:
  struct Group {
    QWidget* widget;
    std::vector<FieldRow*> rows;
  };

  void refresh();
  void rebuild(const Schema& schema);
  void filter();

  ConfigDocument* config_;
  QTabBar* level_;
  QLineEdit* search_;
  QLabel* frozen_;
  EmptyState* noMatch_;
  QVBoxLayout* sections_;
  QScrollArea* scroll_;
  std::vector<Group> groups_;
  std::vector<std::string> shape_;  ///< the keys and kinds of input that groups_ was built for
};

}  // namespace calotype::ui
