calotype_test(archives
  SOURCES torch_archive_test.cpp weights_test.cpp
  LIBRARIES calotype_formats z)
