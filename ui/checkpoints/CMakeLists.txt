calotype_library(ui_checkpoints
  SOURCES checkpoints_page.cpp
  PUBLIC calotype_ui_widgets)
