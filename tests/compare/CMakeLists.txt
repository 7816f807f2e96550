calotype_test(compare PROGRAMS SOURCES cache_test.cpp compare_test.cpp LIBRARIES calotype_compare calotype_model_run)
