calotype_test(sources SOURCES archive_test.cpp classes_test.cpp folder_test.cpp pairs_test.cpp text_test.cpp
  LIBRARIES calotype_sources calotype_test_pictures)
