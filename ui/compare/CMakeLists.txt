calotype_library(ui_compare
  SOURCES blind_vote.cpp cell_pictures.cpp compare_form.cpp compare_model.cpp compare_page.cpp compare_request.cpp
          compare_table.cpp compare_viewer.cpp lens.cpp pair_canvas.cpp vote_panel.cpp weight_plot.cpp
  PUBLIC calotype_compare calotype_ui_widgets
  PRIVATE QCustomPlotQt6::QCustomPlotQt6)
target_compile_definitions(calotype_ui_compare PRIVATE QCUSTOMPLOT_USE_LIBRARY)
