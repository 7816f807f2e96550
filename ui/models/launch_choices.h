#pragma once

#include <QStringList>

namespace calotype::ui {

/// Where and when to train. What is empty or 0 is left to the config, or to Slurm.
struct LaunchChoices {
  enum class Start { Now, Queue, Slurm };

  QString host;  ///< empty for this machine
  Start start = Start::Now;
  QStringList moreHosts;
  bool copiesData = false;
  QStringList gpus;
  int ranks = 0;
  QString sharding;
  QString partition;
  QString time;
  int nodes = 1;
  int gpusPerNode = 0;
  bool isOnCpu = false;  ///< unless GPUs are asked for

  /// Which of the choices count, given the others.
  bool takesMoreHosts() const { return !host.isEmpty() && start == Start::Now; }
  bool takesGpus() const { return start != Start::Slurm; }
  /// The GPUs that are asked for on each machine, which then has a rank for each.
  int gpuCount() const { return takesGpus() ? static_cast<int>(gpus.size()) : gpusPerNode; }

  /// For `calotype train`.
  QStringList arguments() const;
};

}  // namespace calotype::ui
