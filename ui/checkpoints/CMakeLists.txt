calotype_library(ui_checkpoints
  SOURCES checkpoint_actions.cpp checkpoint_details.cpp checkpoint_dialogs.cpp checkpoint_jobs.cpp checkpoint_model.cpp
          checkpoint_note.cpp checkpoint_preview.cpp checkpoint_table.cpp checkpoint_thumbnails.cpp checkpoints_page.cpp
          tensor_histogram.cpp tensor_inspector.cpp tensor_model.cpp whole_row_view.cpp
  PUBLIC calotype_checkpoints calotype_ui_widgets
  PRIVATE QCustomPlotQt6::QCustomPlotQt6)
target_compile_definitions(calotype_ui_checkpoints PRIVATE QCUSTOMPLOT_USE_LIBRARY)
