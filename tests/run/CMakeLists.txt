calotype_test(run SOURCES checkpoint_index_test.cpp events_test.cpp status_test.cpp LIBRARIES calotype_run)
