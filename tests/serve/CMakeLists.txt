calotype_test(serve PROGRAMS
  SOURCES preview_edits_test.cpp serve_test.cpp served_model.cpp ../adapters/klein_run.cpp
  LIBRARIES calotype_model_run)
