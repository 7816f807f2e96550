calotype_test(parallel PROGRAMS
  SOURCES agreement_test.cpp verdict_test.cpp
  LIBRARIES calotype_lifelines calotype_media)
