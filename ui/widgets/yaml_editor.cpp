#include "ui/widgets/yaml_editor.h"

#include <QPainter>
#include <QRegularExpression>
#include <QTextBlock>
#include <QToolTip>

#include <algorithm>

#include "ui/widgets/theme.h"
#include "ui/widgets/yaml_highlighter.h"

namespace calotype::ui {
namespace {

constexpr auto kYamlIndent = "  ";

int indentOf(const QString& line) {
  return static_cast<int>(std::ranges::find_if(line, [](QChar letter) { return letter != ' '; }) -
                          line.begin());
}

}  // namespace

YamlEditor::YamlEditor(ConfigDocument* config) : config_(config), gutter_(new QWidget(this)) {
  setAccessibleName(tr("YAML text"));
  setFont(codeFont());
  setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  new YamlHighlighter(document());
  gutter_->installEventFilter(this);

  connect(config, &ConfigDocument::opened, this, [this] { setPlainText(QString(config_->text())); });
  connect(config, &ConfigDocument::textChanged, this, &YamlEditor::followDocument);
  connect(config, &ConfigDocument::readingChanged, this, &YamlEditor::markProblems);
  connect(this, &QPlainTextEdit::textChanged, this, [this] {
    if (config_->isOpen()) config_->setText(exactText());
  });
  connect(this, &QPlainTextEdit::cursorPositionChanged, this, &YamlEditor::decorate);
  connect(this, &QPlainTextEdit::blockCountChanged, this, &YamlEditor::placeGutter);
  connect(this, &QPlainTextEdit::updateRequest, gutter_, [this] { gutter_->update(); });
  connect(&Theme::instance(), &Theme::changed, this, &YamlEditor::decorate);
}

/// toPlainText() would turn non-breaking spaces into plain ones.
QString YamlEditor::exactText() const {
  return document()->toRawText().replace(QChar::ParagraphSeparator, '\n');
}

void YamlEditor::followDocument() {
  const QString before = exactText();
  const QString after = config_->text();
  if (before == after) return;
  const auto head = std::ranges::mismatch(before, after).in1 - before.begin();
  const auto tail =
      std::mismatch(before.rbegin(), before.rend() - head, after.rbegin(), after.rend() - head).first -
      before.rbegin();
  QTextCursor cursor(document());
  cursor.beginEditBlock();
  cursor.setPosition(static_cast<int>(head));
  cursor.setPosition(static_cast<int>(before.size() - tail), QTextCursor::KeepAnchor);
  cursor.insertText(after.mid(head, after.size() - tail - head));
  cursor.endEditBlock();
  setTextCursor(cursor);
}

void YamlEditor::goToLine(int line) {
  if (line < 1) return;
  QTextCursor cursor(document()->findBlockByNumber(std::min(line, blockCount()) - 1));
  cursor.movePosition(QTextCursor::EndOfBlock);
  setTextCursor(cursor);
}

void YamlEditor::markProblems() {
  marks_.clear();
  for (const Problem& problem : config_->problems()) {
    const int line = problem.origin.line > 0 ? problem.origin.line : config_->lineOf(problem.key);
    if (line == 0) continue;
    QString& mark = marks_[std::min(line, blockCount())];
    mark += (mark.isEmpty() ? "" : "\n") + asSentence(toQt(problem.message));
  }
  decorate();
}

void YamlEditor::decorate() {
  QList<QTextEdit::ExtraSelection> selections;
  const auto shade = [&](const QTextCursor& cursor, const QColor& color) {
    QTextEdit::ExtraSelection& row = selections.emplace_back();
    row.cursor = cursor;
    row.cursor.clearSelection();
    row.format.setBackground(color);
    row.format.setProperty(QTextFormat::FullWidthSelection, true);
  };
  shade(textCursor(), themeColor("grid"));
  for (const int line : marks_.keys()) {
    QTextCursor cursor(document()->findBlockByNumber(line - 1));
    shade(cursor, themeColor("dangerWash"));
    cursor.movePosition(QTextCursor::Right, QTextCursor::MoveAnchor, indentOf(cursor.block().text()));
    cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
    QTextEdit::ExtraSelection& words = selections.emplace_back();
    words.cursor = cursor;
    words.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    words.format.setUnderlineColor(themeColor("danger"));
  }
  setExtraSelections(selections);
  gutter_->update();
}

void YamlEditor::keyPressEvent(QKeyEvent* event) {
  const bool isReturn = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
  if (event->key() == Qt::Key_Tab && event->modifiers() == Qt::NoModifier && !textCursor().hasSelection()) {
    insertPlainText(kYamlIndent);  // YAML forbids tabs
  } else if (event->key() == Qt::Key_Tab || event->key() == Qt::Key_Backtab) {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): the parent keeps the focus in order to insert tabs
    QWidget::focusNextPrevChild(event->key() == Qt::Key_Tab);
  } else if (isReturn) {
    const QString line = textCursor().block().text().left(textCursor().positionInBlock());
    insertPlainText('\n' + line.left(indentOf(line)) +
                    (line.endsWith(':') && indentOf(line) == 0 ? kYamlIndent : ""));
    ensureCursorVisible();
  } else {
    QPlainTextEdit::keyPressEvent(event);
  }
}

bool YamlEditor::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QPlainTextEdit::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QToolTip::showText(help->globalPos(),
                     plainToolTip(marks_.value(cursorForPosition(help->pos()).blockNumber() + 1)));
  return true;
}

void YamlEditor::resizeEvent(QResizeEvent* event) {
  QPlainTextEdit::resizeEvent(event);
  placeGutter();
}

void YamlEditor::placeGutter() {
  const int width = fontMetrics().horizontalAdvance(QString::number(std::max(blockCount(), 99))) + 22;
  setViewportMargins(width, 0, 0, 0);
  gutter_->setGeometry(0, 0, width, height());
}

bool YamlEditor::eventFilter(QObject* watched, QEvent* event) {
  if (watched != gutter_ || event->type() != QEvent::Paint)
    return QPlainTextEdit::eventFilter(watched, event);
  paintGutter();
  return true;
}

void YamlEditor::paintGutter() {
  QPainter painter(gutter_);
  painter.setFont(font());
  for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
    const double top = blockBoundingGeometry(block).translated(contentOffset()).top();
    if (top > height()) break;
    const int line = block.blockNumber() + 1;
    painter.setPen(themeColor(marks_.contains(line)           ? "danger"
                              : block == textCursor().block() ? "text"
                                                              : "faint"));
    painter.drawText(QRectF(0, top, gutter_->width() - 9, fontMetrics().height()), Qt::AlignRight,
                     QString::number(line));
  }
}

}  // namespace calotype::ui
