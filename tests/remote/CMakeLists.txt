calotype_test(remote PROGRAMS
  SOURCES hosts_test.cpp mirror_test.cpp remote_jobs_test.cpp remote_launch_test.cpp
  LIBRARIES calotype_slurm_test_support calotype_ssh_test_support)
target_compile_definitions(remote_tests PRIVATE CALOTYPE_LIBTORCH_ROOT="${LIBTORCH_ROOT}")
