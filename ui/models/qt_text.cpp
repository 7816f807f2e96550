#include "ui/models/qt_text.h"

#include <QObject>
#include <QRegularExpression>

#include <cmath>

#include "core/base/text.h"

namespace calotype::ui {

QString plainToolTip(const QString& text) {
  return text.isEmpty() ? text : "<p style='white-space: pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString asOneLine(const QString& text) {
  constexpr int kLongestLine = 2000;
  static const QRegularExpression kBreak(R"(\s*[\v\t]\s*)");
  return text.left(kLongestLine).replace(kBreak, " ");
}

QString asSentence(QString text) {
  text = text.trimmed();
  if (text.isEmpty()) return text;
  // A key or a file name keeps its spelling.
  static const QRegularExpression kPlainFirstWord("^[a-z]+( |$)");
  if (text.contains(kPlainFirstWord)) text[0] = text[0].toUpper();
  return QString(".?!").contains(text.back()) ? text : text + '.';
}

QString formatNumber(double value) {
  const double size = std::abs(value);
  if (size >= 1000 && size < 1e7) return formatCount(std::llround(value));
  if (size == 0 || (size >= 0.01 && size < 1000)) return QString::number(value, 'g', 4);
  static const QRegularExpression kPadding(R"(\.?0*e\+?(-?)0*)");
  return QString::number(value, 'e', 2).replace(kPadding, R"(e\1)");
}

QString frameText(int64_t frame, int64_t frames) {
  return QObject::tr("Frame %1 of %2").arg(std::min(frame, frames - 1) + 1).arg(frames);
}

QString deviceText(const std::string& device) {
  return toQt(device).replace("cpu", "CPU").replace("cuda", "CUDA");
}

double roughly(double value) {
  return QString::number(value, 'g', 3).toDouble();
}

QString formatPercent(double fraction) {
  return formatNumber(roughly(100 * fraction)) + '%';
}

QString formatCount(int64_t value) {
  return toQt(format_count(value));
}

QString bytesText(double bytes) {
  return toQt(format_bytes(bytes));
}

}  // namespace calotype::ui
