#pragma once

#include <QSyntaxHighlighter>

namespace calotype::ui {

/// Colours keys, quoted text, numbers and comments, a line at a time.
class YamlHighlighter : public QSyntaxHighlighter {
 public:
  explicit YamlHighlighter(QTextDocument* document);

 protected:
  void highlightBlock(const QString& line) override;
};

}  // namespace calotype::ui
