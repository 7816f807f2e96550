// swap_labels FOLDER SEED: writes 2,000 garments, and prints the names of the 40 whose labels are wrong.
#include <iostream>

#include "tests/data_page/swapped_labels.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: swap_labels FOLDER SEED\n";
    return 2;
  }
  for (const std::string& name : calotype::test::write_swapped_garments(
           argv[1], 2000, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, std::stoll(argv[2])))
    std::cout << name << "\n";
}
