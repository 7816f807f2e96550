calotype_library(ui_data
  SOURCES data_page.cpp
  PUBLIC calotype_ui_widgets)
