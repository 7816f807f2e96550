find_package(Qt6 6.4 REQUIRED COMPONENTS Svg)
studio_test(ui_overlay WINDOW SOURCES overlay_test.cpp)
target_link_libraries(ui_overlay_tests PRIVATE Qt6::Svg)
