#include "ui/models/launch_choices.h"

namespace calotype::ui {

QStringList LaunchChoices::arguments() const {
  QStringList words;
  const auto add = [&](const char* flag, const QString& value) {
    if (!value.isEmpty()) words << flag << value;
  };
  const auto addCount = [&](const char* flag, int count) {
    if (count > 0) add(flag, QString::number(count));
  };
  add("--host", host);
  for (const QString& other : takesMoreHosts() ? moreHosts : QStringList()) add("--host", other);
  if (copiesData && !host.isEmpty()) words << "--copy-data";
  if (start == Start::Queue) words << "--queue";
  if (start == Start::Slurm) {
    words << "--slurm";
    add("--partition", partition.trimmed());
    add("--time", time.trimmed());
    if (nodes > 1) addCount("--nodes", nodes);
    addCount("--gpus-per-node", gpusPerNode);
  } else {
    add("--gpus", gpus.join(','));
  }
  if (gpuCount() == 0) addCount("--ranks", ranks);
  if (isOnCpu && gpuCount() == 0) add("--set", "train.device=cpu");
  if (!sharding.isEmpty()) add("--set", "parallel.sharding=" + sharding);
  return words;
}

}  // namespace calotype::ui
