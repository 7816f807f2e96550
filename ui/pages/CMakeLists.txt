calotype_library(ui_pages
  SOURCES editor_page.cpp main_window.cpp monitor_page.cpp queue_page.cpp welcome_page.cpp
  PUBLIC calotype_ui_widgets)
