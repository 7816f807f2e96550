calotype_test(checkpoints PROGRAMS
  SOURCES commands_test.cpp fork_test.cpp listing_test.cpp statistics_test.cpp
  LIBRARIES calotype_checkpoints calotype_garment_motion calotype_model_run calotype_ssh_test_support)
