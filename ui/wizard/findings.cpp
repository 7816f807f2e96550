#include "ui/wizard/findings.h"

#include <QCoreApplication>

#include <map>

#include "core/base/text.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr size_t kMostSizesTold = 4;
constexpr size_t kMostClassesTold = 5;

QString said(const char* text) {
  return QCoreApplication::translate("Findings", text);
}

QString countText(const Json& count, const char* noun) {
  return toQt(counted(count.get<int64_t>(), noun));
}

bool hasModel(const Json& report) {
  return report.at("downloads").empty();
}

/// A host's memory is in the report only once the host has told it.
bool knowsDevice(const Json& report, const Placement& placement) {
  return hasModel(report) && (placement.host.isEmpty() || placement.isKnown);
}

QString sizesText(const Json& buckets) {
  std::multimap<int64_t, Json, std::greater<>> fullestFirst;
  for (const Json& bucket : buckets) fullestFirst.emplace(bucket["samples"].get<int64_t>(), bucket);
  std::vector<std::string> sizes;
  sizes.reserve(buckets.size());
  for (const auto& [samples, bucket] : fullestFirst) {
    const int64_t frames = bucket.value("frames", 1);
    sizes.push_back(cat(bucket["width"], "×", bucket["height"],
                        frames > 1 ? cat(" in ", frames, " frames") : "", " (", format_count(samples), ")"));
  }
  return toQt(join_some(sizes, kMostSizesTold));
}

Finding memoryFinding(const Json& report, const Placement& placement) {
  const double needed = report.at("memory_bytes");
  QString text = said("About %1").arg(bytesText(needed));
  if (report.at("ranks") > 1) text += said(" on each of %1").arg(countText(report["ranks"], "device"));
  if (!knowsDevice(report, placement)) return {said("Memory"), text};
  const double present = report.at("device_bytes");
  const QString device = placement.gpu.isEmpty() ? said("machine") : placement.gpu;
  return {said("Memory"), said("%1, of the %2's %3").arg(text, device, bytesText(present)), needed / present};
}

Finding diskFinding(const Json& report, const Placement& placement) {
  const double needed = report.at("disk_bytes");
  const QString each = said("%1 a checkpoint").arg(bytesText(report.at("checkpoint_bytes")));
  if (placement.freeDiskBytes <= 0)
    return {said("Disk"), said("About %1, at %2").arg(bytesText(needed), each)};
  return {
      said("Disk"),
      said("About %1 of the %2 free, at %3").arg(bytesText(needed), bytesText(placement.freeDiskBytes), each),
      needed / placement.freeDiskBytes};
}

}  // namespace

QList<Finding> dataFindings(const Json& report) {
  const int64_t samples = report.at("samples");
  const int64_t heldOut = report.at("validation");
  QString counts = said("%1 to train on, and %2 held out to judge checkpoints")
                       .arg(formatCount(samples - heldOut), formatCount(heldOut));
  if (report.value("clips", 0) > 0) counts += said(". %1 in all").arg(countText(report["clips"], "clip"));
  const int64_t captioned = report.at("captioned");
  QList<Finding> findings = {
      {said("Samples"), counts},
      {said("Captions"), captioned == 0 ? said("None")
                         : captioned == samples
                             ? said("For every sample")
                             : said("For %1 of %2").arg(formatCount(captioned), formatCount(samples))}};
  if (const Json& names = report.at("class_names"); !names.empty())
    findings << Finding{said("Classes"), toQt(join_some(names, kMostClassesTold))};
  findings << Finding{said("Sizes"),
                      sizesText(report.at("buckets")) +
                          (hasModel(report) ? QString() : said(". The model may shift them a little"))};
  return findings;
}

QList<Finding> runFindings(const Json& report, const Placement& placement) {
  if (!hasModel(report)) {
    QStringList models;
    for (const Json& model : report["downloads"]) {
      const QString name = toQt(model.at("name").get<std::string>());
      models << (model.at("bytes").is_null()
                     ? said("%1, of unknown size, as the hub is out of reach").arg(name)
                     : said("%1, %2").arg(name, bytesText(model["bytes"])));
    }
    return {{said("Steps"), formatCount(report.at("steps"))},
            {said("Download"), models.join('\n')},
            {said("Memory, disk"), said("Known once the model is on this machine")}};
  }
  const double passes = report.at("steps").get<double>() / report.at("steps_per_epoch").get<double>();
  return {{said("Trains"), countText(report.at("parameters"), "parameter")},
          {said("Steps"), said("%1, or about %2 times through the folder")
                              .arg(formatCount(report["steps"]), formatNumber(roughly(passes)))},
          memoryFinding(report, placement),
          diskFinding(report, placement)};
}

QString measuredTime(const Json& report) {
  const Json seconds = report.value("step_seconds", Json());
  if (!seconds.is_number()) return {};
  return said("About %1 at the %2 s a step measured now, besides previews and checkpoints")
      .arg(toQt(format_duration(seconds.get<double>() * report.at("steps").get<double>())),
           formatNumber(roughly(seconds)));
}

bool canBeMadeToFit(const Json& report, const Placement& placement) {
  return knowsDevice(report, placement) && report.at("proposal").at("fits") == true &&
         !report["proposal"].at("settings").empty();
}

QStringList obstacles(const Json& report, const Placement& placement) {
  QStringList found;
  if (!hasModel(report) && placement.isKnown && placement.gpu.isEmpty())
    found << said(
        "A published model is very slow without a GPU. Choose a machine that has one, or a small model.");
  if (canBeMadeToFit(report, placement)) {
    found << said("It needs more memory than the device has. It would need %1 with %2.")
                 .arg(bytesText(report["proposal"].at("memory_bytes")),
                      toQt(join(report["proposal"]["settings"], ", ")));
  } else if (knowsDevice(report, placement) && report["proposal"]["fits"] == false) {
    found << said("It needs more memory than the device has. Choose a smaller model or a larger device.");
  }
  if (hasModel(report) && placement.isKnown && report.at("disk_bytes") > placement.freeDiskBytes)
    found << said("The disk would fill up, and the run pause until there is room.");
  return found;
}

QStringList dataWarnings(const Json& report) {
  QStringList warnings;
  for (const Json& warning : report.at("warnings")) warnings << toQt(warning.get<std::string>());
  warnings.removeIf([](const QString& warning) { return warning.startsWith("Skipping "); });
  return warnings;
}

}  // namespace calotype::ui
