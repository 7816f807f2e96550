calotype_test(train TENSORS SOURCES optimizer_test.cpp trainer_test.cpp LIBRARIES calotype_families calotype_train)
