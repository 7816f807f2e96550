calotype_library(ui_pages
  SOURCES editor_page.cpp main_menus.cpp main_window.cpp monitor_page.cpp queue_page.cpp run_notifier.cpp
          session_memory.cpp shortcuts_dialog.cpp welcome_page.cpp
  PUBLIC calotype_ui_checkpoints calotype_ui_compare calotype_ui_data calotype_ui_overlay calotype_ui_playground
         calotype_ui_wizard
  PRIVATE Qt6::DBus)
