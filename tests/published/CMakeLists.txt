calotype_test(published PROGRAMS
  SOURCES published_test.cpp stored_runs_test.cpp teacher_test.cpp
  LIBRARIES calotype_formats calotype_mock_hub calotype_test_pictures)
