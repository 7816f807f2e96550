find_package(Qt6 6.4 REQUIRED COMPONENTS DBus Gui PrintSupport Svg Widgets)
find_package(QCustomPlotQt6 REQUIRED)
set(CMAKE_AUTOMOC ON)

add_subdirectory(models)
add_subdirectory(widgets)
add_subdirectory(pages)
