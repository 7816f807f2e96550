calotype_library(fuzzed_parsers
  SOURCES mutations.cpp parsers.cpp
  PUBLIC calotype_catalog calotype_test_support calotype_text)
calotype_test(fuzz SOURCES findings_test.cpp mutation_test.cpp LIBRARIES calotype_fuzzed_parsers)

if(CALOTYPE_FUZZER) # the preset `fuzz`
  add_executable(fuzzer fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE calotype_fuzzed_parsers)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  target_compile_options(calotype_fuzzed_parsers PRIVATE -O0)
endif()
