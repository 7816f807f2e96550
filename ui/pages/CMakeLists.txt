calotype_library(ui_pages
  SOURCES editor_page.cpp main_window.cpp monitor_page.cpp queue_page.cpp welcome_page.cpp
  PUBLIC calotype_ui_checkpoints calotype_ui_compare calotype_ui_data calotype_ui_overlay calotype_ui_playground)
