calotype_library(ui_overlay
  SOURCES overlay_page.cpp
  PUBLIC calotype_ui_widgets)
