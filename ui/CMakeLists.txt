find_package(Qt6 6.4 REQUIRED COMPONENTS DBus Gui PrintSupport Svg Widgets)
find_package(QCustomPlotQt6 REQUIRED)
set(CMAKE_AUTOMOC ON)
add_compile_options($<$<CONFIG:Release>:-O1>) # its time is spent inside Qt, and it compiles faster this way

add_subdirectory(models)
add_subdirectory(widgets)
add_subdirectory(checkpoints)
add_subdirectory(compare)
add_subdirectory(playground)
add_subdirectory(overlay)
add_subdirectory(data)
add_subdirectory(wizard)
add_subdirectory(pages)
