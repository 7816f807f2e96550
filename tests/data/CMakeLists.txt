calotype_test(data TENSORS PROGRAMS
  SOURCES cache_test.cpp command_test.cpp examples_test.cpp plan_test.cpp references_test.cpp
  LIBRARIES calotype_catalog calotype_data calotype_test_pictures)
