// Makes clips to train a small model on, and tells which way its samples move.
#include <charconv>
#include <iostream>

#include "core/base/console.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "tests/garments/motion.h"

namespace calotype {
namespace {

int number_between(const std::string& text, const char* name, int least, int most) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= least && number <= most)
    return number;
  throw InputError(cat(name, " must be a whole number from ", least, " to ", most, ", but is '", text, "'."));
}

int run_moving_garments(const std::vector<std::string>& words) {
  if (words.size() >= 3 && words.size() <= 5 && words[0] == "make") {
    test::make_moving_garments(words[1], number_between(words[2], "COUNT", 1, 1'000'000),
                               words.size() > 3 ? number_between(words[3], "SIDE", 8, 4096) : 32,
                               words.size() > 4 ? number_between(words[4], "FRAMES", 2, 1000) : 5);
  } else if (words.size() >= 2 && words[0] == "direction") {
    for (size_t at = 1; at < words.size(); ++at) std::cout << test::direction_in(words[at]) << "\n";
  } else {
    throw InputError(
        "Use `moving_garments make FOLDER COUNT [SIDE [FRAMES]]` or `moving_garments direction FOLDER...`.");
  }
  return kExitDone;
}

}  // namespace
}  // namespace calotype

int main(int argc, char** argv) {
  return calotype::run_command(false, [&] { return calotype::run_moving_garments({argv + 1, argv + argc}); });
}
