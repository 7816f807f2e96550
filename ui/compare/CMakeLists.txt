calotype_library(ui_compare
  SOURCES compare_page.cpp
  PUBLIC calotype_ui_widgets)
