calotype_test(sprint PROGRAMS
  SOURCES distillation_test.cpp published_test.cpp sana_run.cpp teacher_test.cpp
  LIBRARIES calotype_model_run)
