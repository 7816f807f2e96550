if(NOT CALOTYPE_STUDIO)
  return()
endif()
find_package(Qt6 6.4 REQUIRED COMPONENTS Test Widgets)

calotype_library(ui_test_support SOURCES written_run.cpp PUBLIC calotype_run calotype_test_support Qt6::Gui Qt6::Test)

# studio_test(NAME [WINDOW] SOURCES ...): one Qt Test program, NAME_tests. WINDOW gives it a screen of its own.
function(studio_test name)
  cmake_parse_arguments(ARG "WINDOW" "" "SOURCES" ${ARGN})
  add_executable(${name}_tests ${ARG_SOURCES})
  set_target_properties(${name}_tests PROPERTIES AUTOMOC ON)
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE calotype_ui_test_support calotype_ui_models)
  add_dependencies(tests ${name}_tests)
  set(screen "")
  if(ARG_WINDOW)
    target_link_libraries(${name}_tests PRIVATE calotype_ui_pages)
    add_dependencies(${name}_tests calotype calotype-worker calotype-studio)
    set(screen xvfb-run --auto-servernum "--server-args=-screen 0 1280x720x24 -nolisten tcp")
  endif()
  add_test(NAME ${name} COMMAND ${screen} $<TARGET_FILE:${name}_tests>)
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 ENVIRONMENT
    "QT_QPA_PLATFORM=xcb;QT_QPA_PLATFORMTHEME=generic;QT_SCALE_FACTOR=1;DBUS_SESSION_BUS_ADDRESS=disabled:")
endfunction()

studio_test(ui_models SOURCES models_test.cpp)
studio_test(ui WINDOW SOURCES driver.cpp studio_test.cpp)
