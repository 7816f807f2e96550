find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)
add_executable(calotype-studio main.cpp)
target_link_libraries(calotype-studio PRIVATE calotype_ui_pages)
