cmake_minimum_required(VERSION 3.22)
project(Calotype VERSION 0.1.0 LANGUAGES CXX)

option(CALOTYPE_STUDIO "Build the Qt studio" ON)
option(CALOTYPE_TESTS "Define the tests (target `tests`)" OFF)
option(CALOTYPE_WERROR "Treat compiler warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Targets)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(LibTorch 2.11 REQUIRED)

add_subdirectory(core)
add_subdirectory(app/cli)
add_subdirectory(app/worker)
if(CALOTYPE_STUDIO)
  add_subdirectory(ui)
  add_subdirectory(app/studio)
  add_subdirectory(benchmarks/studio_program EXCLUDE_FROM_ALL)
endif()
if(EXISTS ${PROJECT_SOURCE_DIR}/packaging) # `calotype host install` sends only what a build reads
  add_subdirectory(packaging)
endif()
if(CALOTYPE_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()

# The programs look for recipes in ../share/calotype, in the build tree as in an installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/calotype)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/configs ${PROJECT_BINARY_DIR}/share/calotype/configs SYMBOLIC)
