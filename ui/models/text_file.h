#pragma once

#include <QString>
#include <QStringConverter>

#include "ui/models/qt_text.h"

namespace calotype::ui {

/// A file's text with "\n" between lines, and how to write it back as it was. Both functions use the disk.
struct TextFile {
  QString text;
  QString lineBreak = "\n";
  QStringConverter::Encoding encoding = QStringConverter::Utf8;
  bool hasByteOrderMark = false;

  /// Throws if the file cannot be read, is very large, or is not Unicode text.
  static TextFile read(const fs::path& file);
  /// Atomically, through a link, and keeping the file's permissions.
  void write(const fs::path& file) const;
};

}  // namespace calotype::ui
