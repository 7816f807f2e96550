#pragma once

#include <string>
#include <vector>

#include "benchmarks/studio_program/meters.h"
#include "ui/pages/main_window.h"

namespace calotype::benchmark {

struct Scenario {
  std::string name;
  void (*makeRuns)();
  /// In a process of its own, so that the memory is the window's alone.
  void (*measure)(ui::MainWindow& window, Figures& figures);
};

std::vector<Scenario> scenarios();

}  // namespace calotype::benchmark
