calotype_test(launch PROGRAMS
  SOURCES job.cpp networks.cpp nodes_test.cpp plan_test.cpp queue_test.cpp ranks_test.cpp removal_test.cpp slurm_test.cpp
  LIBRARIES calotype_catalog calotype_slurm_test_support)
