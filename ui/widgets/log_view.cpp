#include "ui/widgets/log_view.h"

#include <QRegularExpression>
#include <QSyntaxHighlighter>

#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kMostLogLines = 5000;

class LogHighlighter : public QSyntaxHighlighter {
 public:
  using QSyntaxHighlighter::QSyntaxHighlighter;

 protected:
  void highlightBlock(const QString& line) override {
    static const QRegularExpression kStart(R"(^(\[?\d[\d:T .-]{6,}\]?)?\s*\[?(warning|error)?)",
                                           QRegularExpression::CaseInsensitiveOption);
    const QRegularExpressionMatch start = kStart.match(line);
    if (start.hasCaptured(2)) {
      setFormat(0, static_cast<int>(line.size()),
                themeColor(start.captured(2).toLower() == "error" ? "danger" : "warning"));
    }
    setFormat(0, static_cast<int>(start.capturedLength(1)), themeColor("muted"));
  }
};

}  // namespace

LogView::LogView() {
  setAccessibleName(tr("Log"));
  setReadOnly(true);
  setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  setFont(codeFont());
  setMaximumBlockCount(kMostLogLines);
  setPlaceholderText(tr("Nothing has been logged yet."));
  auto* highlighter = new LogHighlighter(document());
  connect(&Theme::instance(), &Theme::changed, highlighter, &QSyntaxHighlighter::rehighlight);
}

void LogView::addLines(const QString& lines) {
  appendPlainText(lines.endsWith('\n') ? lines.chopped(1) : lines);
}

}  // namespace calotype::ui
