#pragma once

#include <QString>

#include <filesystem>
#include <string>

namespace calotype::ui {

namespace fs = std::filesystem;

inline QString toQt(const std::string& text) {
  return QString::fromStdString(text);
}
inline fs::path toPath(const QString& text) {
  return text.toStdString();
}

/// Tool tips take whatever looks like HTML for HTML. This keeps text as text, and lets it wrap.
QString plainToolTip(const QString& text);
/// As much of a text as any one line could show, without its line breaks.
QString asOneLine(const QString& text);
/// Starts with a capital and ends with a full stop.
QString asSentence(QString text);
/// About four significant digits: 0.3125, 152.4, 12,400, 2.5e-5.
QString formatNumber(double value);
/// To three significant digits, for where there is little room.
double roughly(double value);
/// "61.5%", for 0.6152.
QString formatPercent(double fraction);
QString formatCount(int64_t value);
/// "1.5 GB"
QString bytesText(double bytes);
/// "Frame 1 of 17", for frame 0.
QString frameText(int64_t frame, int64_t frames);
/// "CPU", "CUDA:1"
QString deviceText(const std::string& device);

}  // namespace calotype::ui
