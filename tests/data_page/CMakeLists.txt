calotype_library(data_page_support
  SOURCES mixed_folder.cpp swapped_labels.cpp
  PUBLIC calotype_test_pictures
  PRIVATE calotype_formats)
add_executable(swap_labels swap_labels.cpp)
target_link_libraries(swap_labels PRIVATE calotype_data_page_support)
add_dependencies(tests swap_labels)

calotype_test(data_page PROGRAMS
  SOURCES captions_test.cpp listing_test.cpp ranking_test.cpp
  LIBRARIES calotype_data_page_support calotype_loss_ledger calotype_ssh_test_support)
