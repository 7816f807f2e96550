calotype_test(tensorboard PROGRAMS SOURCES tensorboard_test.cpp)
