calotype_test(video PROGRAMS
  SOURCES parts_test.cpp sampling_test.cpp training_test.cpp wan_run.cpp
  LIBRARIES calotype_garment_motion calotype_media calotype_model_run)
