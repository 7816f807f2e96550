#include "ui/playground/draw_values.h"

#include <QRegularExpression>

#include "core/base/text.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

bool isFixedAtLoading(const QString& key) {
  return key == "device" || key == "lora" || key == "frozen-weights";
}

QStringList flagsOfValue(const QString& key, const QString& value) {
  if (key == "device" && value != "cpu") return {"--device", "cuda", "--gpus", value};
  if (key.startsWith("set.")) return {"--set", key.section('.', 1) + '=' + value};
  return {key == "image-2" ? "--image" : "--" + key, value};
}

}  // namespace

QStringList serveArguments(const QString& model, const DrawValues& values) {
  QStringList words = {"serve", model};
  for (const auto& [key, value] : values.asKeyValueRange()) {
    if (isFixedAtLoading(key)) words << flagsOfValue(key, value);
  }
  return words;
}

Json drawRequest(const DrawValues& values) {
  Json request = {{"type", "draw"}};
  for (const auto& [key, value] : values.asKeyValueRange()) {
    if (key.startsWith("set.")) {
      request["set"][key.section('.', 1).toStdString()] = value.toStdString();
    } else if (key.startsWith("image")) {
      request["image"].push_back(value.toStdString());
    } else if (!isFixedAtLoading(key)) {
      request[QString(key).replace('-', '_').toStdString()] = value.toStdString();
    }
  }
  return request;
}

QString sampleCommand(const QString& model, const DrawValues& values, const QString& out) {
  QStringList words = {"calotype", "sample", model};
  for (const auto& [key, value] : values.asKeyValueRange()) words << flagsOfValue(key, value);
  words << "--out" << out;
  for (QString& word : words) word = toQt(shell_quoted(word.toStdString()));
  return words.join(' ');
}

QString withoutFlags(QString message) {
  static const QRegularExpression flag(
      R"((?<![\w'-])--(?:set: (?:sample\.)?|(?=(?:width|height|frames|steps|guidance|image|weights)\b)))");
  return asSentence(message.replace("--lora-strength", "LoRA strength").remove(flag));
}

}  // namespace calotype::ui
