#include "ui/widgets/log_view.h"

#include <QRegularExpression>
#include <QSyntaxHighlighter>

#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kMostLogLines = 5000;
constexpr qsizetype kLogLinesAtOnce = 200;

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
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &LogView::addWaitingLines);
}

void LogView::addLines(const QString& lines) {
  waiting_ += (lines.endsWith('\n') ? lines.chopped(1) : lines).split('\n');
  addWaitingLines();
}

void LogView::restart() {
  waiting_.clear();
  clear();
}

void LogView::addWaitingLines() {
  const qsizetype count = std::min(waiting_.size(), kLogLinesAtOnce);
  if (count > 0) appendPlainText(waiting_.first(count).join('\n'));
  waiting_.remove(0, count);
  if (!waiting_.isEmpty()) timer_.start(1);
}

}  // namespace calotype::ui
