calotype_test(archives
  SOURCES mutation_test.cpp torch_archive_test.cpp weights_test.cpp
  LIBRARIES calotype_formats z)
