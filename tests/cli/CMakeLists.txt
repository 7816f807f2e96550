calotype_test(cli PROGRAMS
  SOURCES commands_test.cpp controls_test.cpp full_disk_test.cpp resume_test.cpp
  LIBRARIES calotype_formats calotype_media)
