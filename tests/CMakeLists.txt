find_package(GTest REQUIRED)
add_custom_target(tests)
add_custom_target(gpu_tests)

calotype_library(test_support
  SOURCES support/process.cpp support/small_run.cpp support/workspace.cpp
  PUBLIC calotype_run)
target_compile_definitions(calotype_test_support PRIVATE CALOTYPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
calotype_library(slurm_test_support SOURCES support/slurm_cluster.cpp PUBLIC calotype_test_support calotype_launch)
calotype_library(ssh_test_support SOURCES support/ssh_server.cpp PUBLIC calotype_remote calotype_test_support)
calotype_library(model_run
  SOURCES support/model_run.cpp
  PUBLIC calotype_formats calotype_mock_hub calotype_test_pictures GTest::gmock)
target_compile_options(calotype_model_run PRIVATE -O0)
calotype_library(tiny_recipes SOURCES support/tiny_recipes.cpp PUBLIC calotype_test_pictures)
target_compile_options(calotype_tiny_recipes PRIVATE -O0)
calotype_library(tensor_test_support TENSORS
  SOURCES support/tensors.cpp
  PUBLIC calotype_test_support calotype_nn GTest::gtest)

# calotype_test(NAME [TENSORS] [PROGRAMS] SOURCES ... [LIBRARIES ...] [LABELS ...])
# One GoogleTest program, NAME_tests. PROGRAMS marks tests that run `calotype`.
function(calotype_test name)
  cmake_parse_arguments(ARG "TENSORS;PROGRAMS" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
  add_executable(${name}_tests ${ARG_SOURCES})
  target_link_libraries(${name}_tests PRIVATE calotype_test_support GTest::gtest_main GTest::gmock ${ARG_LIBRARIES})
  if(ARG_TENSORS)
    calotype_use_tensors(${name}_tests)
    target_link_libraries(${name}_tests PRIVATE calotype_tensor_test_support)
    # The least that the precompiled header, made with -O2, allows.
    target_compile_options(${name}_tests PRIVATE $<$<CONFIG:Release>:-Og>)
  else()
    target_compile_options(${name}_tests PRIVATE -O0) # compiling a test takes longer than running it
  endif()
  if(ARG_PROGRAMS)
    add_dependencies(${name}_tests calotype calotype-worker)
  endif()
  add_dependencies(tests ${name}_tests)
  if(gpu IN_LIST ARG_LABELS)
    add_dependencies(gpu_tests ${name}_tests)
    # They are carried to machines that have only PyTorch.
    add_test(NAME ${name}_links COMMAND ldd $<TARGET_FILE:${name}_tests>)
    set_tests_properties(${name}_links PROPERTIES FAIL_REGULAR_EXPRESSION "libQt|libvips|libavcodec")
  endif()
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 1200)
endfunction()

# Every folder here with a CMakeLists.txt holds the tests of its namesake.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
