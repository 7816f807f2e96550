calotype_library(ui_data
  SOURCES bucket_histogram.cpp caption_editor.cpp crop_view.cpp data_page.cpp data_records.cpp data_service.cpp
          data_source_box.cpp sample_browser.cpp sample_grid.cpp sample_model.cpp sample_pane.cpp text_table.cpp
  PUBLIC calotype_ui_widgets)
