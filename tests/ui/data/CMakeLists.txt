studio_test(ui_data WINDOW SOURCES data_page_test.cpp)
target_link_libraries(ui_data_tests PRIVATE calotype_data_page_support)

# For benchmarks/studio-data.
add_executable(studio_data_benchmark EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/studio-data.cpp)
target_link_libraries(studio_data_benchmark PRIVATE calotype_ui_pages Qt6::Test)
add_dependencies(studio_data_benchmark calotype calotype-worker)
