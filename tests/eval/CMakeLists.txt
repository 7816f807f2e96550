calotype_test(eval TENSORS PROGRAMS
  SOURCES command_test.cpp comparison_test.cpp
  LIBRARIES calotype_eval calotype_media)
