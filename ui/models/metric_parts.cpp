#include "ui/models/metric_parts.h"

#include <QObject>

#include "core/base/text.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

/// The first pair that a run reports is the one shown.
constexpr const char* kPartPairs[][2] = {{"generator", "discriminator"}, {"high", "low"}, {"real", "fake"}};

}  // namespace

std::vector<MetricPart> partsOf(const RunHistory& history, const std::string& name) {
  for (const auto& words : kPartPairs) {
    std::vector<MetricPart> parts;
    for (const int place : {0, 1}) {
      const std::string part = cat(name, "_", words[place]);
      if (!history.metric(part).empty()) parts.push_back({part, partLabel(words[place]), place});
    }
    if (!parts.empty()) return parts;
  }
  const MetricPart images{name + "_images", QObject::tr("images"), 1};
  const MetricPart videos{name + "_videos", QObject::tr("videos"), 2};
  if (history.metric(images.name).empty() || history.metric(videos.name).empty()) return {{name}};
  return {{name, QObject::tr("all")}, images, videos};
}

QString partLabel(const std::string& word) {
  if (word == "high") return QObject::tr("high noise");
  return word == "low" ? QObject::tr("low noise") : toQt(word);
}

}  // namespace calotype::ui
