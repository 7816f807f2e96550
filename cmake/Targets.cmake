# How every target of the project is compiled and linked.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros
                                  ${CCACHE_PROGRAM})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
if(HAVE_MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# Designated initialisers leave out members on purpose. GCC 12 reports false overlaps in std::string (bug 105329).
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                    $<$<BOOL:${CALOTYPE_WERROR}>:-Werror>)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)

# calotype_library(NAME [TENSORS] SOURCES ... [PUBLIC libraries...] [PRIVATE libraries...])
# Defines calotype_NAME. TENSORS marks code that includes LibTorch.
function(calotype_library name)
  cmake_parse_arguments(ARG "TENSORS" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(calotype_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(calotype_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  if(ARG_TENSORS)
    calotype_use_tensors(calotype_${name})
  endif()
endfunction()

# Links LibTorch and shares one precompiled copy of its headers, which otherwise cost 15 s a file.
function(calotype_use_tensors target)
  if(NOT TARGET calotype_tensor_headers)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/empty.cpp CONTENT "")
    add_library(calotype_tensor_headers OBJECT ${PROJECT_BINARY_DIR}/generated/empty.cpp)
    target_link_libraries(calotype_tensor_headers PRIVATE LibTorch::LibTorch nlohmann_json::nlohmann_json)
    target_precompile_headers(calotype_tensor_headers PRIVATE <ATen/ATen.h> <nlohmann/json.hpp> <filesystem>)
  endif()
  target_link_libraries(${target} PUBLIC LibTorch::LibTorch)
  target_precompile_headers(${target} REUSE_FROM calotype_tensor_headers)
  # Executables default to -fPIE, and a precompiled header serves only the flags it was made with.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
  # Such code spends its time inside LibTorch, and compiles faster this way.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()
