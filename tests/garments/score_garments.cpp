// score_garments FOLDER: holds the quick start's samples to their targets. With --by-class after it, only
// prints each class's percentage; with --brief, the overall percentage and spread. See scripts/acceptance.d.
#include <iostream>

#include "core/base/console.h"
#include "core/base/text.h"
#include "tests/garments/garments.h"

int main(int argc, char** argv) {
  using namespace calotype;
  return run_command(false, [&] {
    const auto pictures = test::read_garments(argc >= 2 ? argv[1] : "");
    if (pictures.size() < 20 || pictures.size() % 10 != 0) {
      throw InputError("Give a folder with equally many pictures of each of the ten classes, in order.");
    }
    const test::GarmentScore score = test::score_garments(pictures);
    if (argc > 2 && std::string_view(argv[2]) == "--by-class") {
      for (const double accuracy : score.class_accuracies)
        std::cout << format_fixed(100 * accuracy, 0) << " ";
      std::cout << "\n";
      return kExitDone;
    }
    if (argc > 2 && std::string_view(argv[2]) == "--brief") {
      std::cout << format_fixed(100 * score.accuracy, 1) << " " << format_fixed(score.spread, 2) << "\n";
      return kExitDone;
    }
    std::cout << format_fixed(100 * score.accuracy, 1) << "% of " << pictures.size()
              << " lie nearest a test picture of their class (target 75%)\n"
              << "spread within a class: " << format_fixed(score.spread, 2)
              << " of the real one, and at least " << format_fixed(score.lowest_spread, 2)
              << " in every class (target 0.5)\n";
    return score.accuracy >= 0.75 && score.lowest_spread >= 0.5 ? kExitDone : kExitFailure;
  });
}
