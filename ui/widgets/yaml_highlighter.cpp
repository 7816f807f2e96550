#include "ui/widgets/yaml_highlighter.h"

#include <QRegularExpression>

#include "ui/widgets/theme.h"

namespace calotype::ui {

YamlHighlighter::YamlHighlighter(QTextDocument* document) : QSyntaxHighlighter(document) {
  connect(&Theme::instance(), &Theme::changed, this, &YamlHighlighter::rehighlight);
}

void YamlHighlighter::highlightBlock(const QString& line) {
  // Each group is named after its colour. The first that matches wins, so `#` inside quotes is no comment.
  static const QRegularExpression kToken(
      R"re((?<muted>(?<!\S)\#.*)
         | (?<![^\s\[{,]) (?: (?<success>"(?:[^"\\]|\\.)*+"? | '(?:[^']|'')*+'?)
                            | (?<accent>[\w.-]++(?=\s*:(?:\s|$)))
                            | (?<second>(?:[-+]?\.?\d[\d_.]*(?:[eE][-+]?\d+)? | true | false | null)(?=\s*(?:[,\]}\#]|$)))))re",
      QRegularExpression::ExtendedPatternSyntaxOption);
  for (const QRegularExpressionMatch& match : kToken.globalMatch(line)) {
    for (const QString& color : kToken.namedCaptureGroups()) {
      if (color.isEmpty() || !match.hasCaptured(color)) continue;
      QTextCharFormat format;
      format.setForeground(themeColor(color));
      format.setFontItalic(color == "muted");
      if (color == "accent" && match.capturedStart() == 0) format.setFontWeight(QFont::Bold);
      setFormat(static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedLength()), format);
    }
  }
}

}  // namespace calotype::ui
