calotype_library(ui_widgets
  SOURCES banner.cpp bin_plot.cpp changes_dialog.cpp choice_grid.cpp clip_player.cpp config_form.cpp curves_panel.cpp
          device_box.cpp elements.cpp entropy_plot.cpp expert_band.cpp field_row.cpp frame_plot.cpp heat_map.cpp
          host_box.cpp hosts_dialog.cpp icons.cpp launch_dialog.cpp log_view.cpp metric_plot.cpp noise_plot.cpp
          model_picker.cpp previews_dialog.cpp
          optional_plots.cpp picture_grid.cpp plot_card.cpp ranks_panel.cpp refinement_row.cpp report_view.cpp
          row_table.cpp run_header.cpp samples_panel.cpp share_plot.cpp sidebar.cpp system_theme.cpp theme.cpp
          tile.cpp trajectory_panel.cpp trajectory_row.cpp yaml_editor.cpp yaml_highlighter.cpp
          noise_map_panel.cpp noise_map_plot.cpp plot_controls.cpp plot_exporter.cpp plot_parts.cpp range_plot.cpp
          range_plot_input.cpp file_questions.cpp workbench_page.cpp
  PUBLIC calotype_ui_models Qt6::Widgets
  PRIVATE calotype_checkpoints QCustomPlotQt6::QCustomPlotQt6 Qt6::DBus Qt6::Svg)
target_compile_definitions(calotype_ui_widgets PRIVATE QCUSTOMPLOT_USE_LIBRARY)

file(GLOB resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/icons/* ${PROJECT_SOURCE_DIR}/resources/themes/*)
qt_add_resources(calotype_ui_widgets studio BASE ${PROJECT_SOURCE_DIR}/resources PREFIX / FILES ${resources})
