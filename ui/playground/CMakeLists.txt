calotype_library(ui_playground
  SOURCES playground_page.cpp
  PUBLIC calotype_ui_widgets)
