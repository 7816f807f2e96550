add_dependencies(tests calotype calotype-worker)
if(CALOTYPE_STUDIO)
  add_dependencies(tests calotype-studio)
endif()

# The slower ways, through packages, are left to `scripts/acceptance install`.
add_test(NAME install COMMAND ${PROJECT_SOURCE_DIR}/scripts/acceptance.d/install prefix)
set_tests_properties(install PROPERTIES ENVIRONMENT CALOTYPE_BUILD_DIR=${PROJECT_BINARY_DIR} SKIP_RETURN_CODE 77 TIMEOUT 1200)

foreach(shell bash zsh fish)
  add_test(NAME completion_${shell} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/completion ${shell} $<TARGET_FILE_DIR:calotype>)
  set_tests_properties(completion_${shell} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200)
endforeach()
