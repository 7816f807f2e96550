#include "ui/models/text_file.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"

namespace calotype::ui {
namespace {

constexpr size_t kLargestTextFile = 1'000'000;

}  // namespace

TextFile TextFile::read(const fs::path& file) {
  const QByteArray bytes = QByteArray::fromStdString(read_file(file, kLargestTextFile));
  const auto marked = QStringConverter::encodingForData(bytes);
  TextFile result{.encoding = marked.value_or(QStringConverter::Utf8),
                  .hasByteOrderMark = marked.has_value()};
  QStringDecoder decoder(result.encoding, QStringConverter::Flag::Stateless);
  result.text = decoder.decode(bytes);
  if (decoder.hasError() || result.text.contains(QChar::Null)) {
    throw InputError(cat(file.string(), " is not UTF-8 text. Choose a YAML config, or save it as UTF-8."));
  }
  if (result.text.contains('\r')) result.lineBreak = result.text.contains('\n') ? "\r\n" : "\r";
  result.text.replace(result.lineBreak, "\n");
  return result;
}

void TextFile::write(const fs::path& file) const {
  QStringEncoder encoder(
      encoding, hasByteOrderMark ? QStringConverter::Flag::WriteBom : QStringConverter::Flag::Default);
  const QByteArray bytes = encoder.encode(QString(text).replace('\n', lineBreak));
  const fs::path target = fs::weakly_canonical(file);
  std::error_code ignored;
  const fs::file_status before = fs::status(target, ignored);
  write_file_atomically(target, bytes.toStdString());
  if (fs::exists(before)) fs::permissions(target, before.permissions(), ignored);
}

}  // namespace calotype::ui
