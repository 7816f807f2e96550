find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)
add_executable(studio-benchmark made_runs.cpp main.cpp meters.cpp scenarios.cpp)
target_link_libraries(studio-benchmark PRIVATE calotype_ui_pages)
add_dependencies(studio-benchmark calotype)
