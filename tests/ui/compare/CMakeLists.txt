studio_test(ui_compare WINDOW SOURCES compare_test.cpp)
