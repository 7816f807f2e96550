calotype_test(train TENSORS SOURCES came_test.cpp optimizer_test.cpp trainer_test.cpp LIBRARIES calotype_families calotype_train)
