calotype_test(base SOURCES files_test.cpp random_test.cpp text_test.cpp)
