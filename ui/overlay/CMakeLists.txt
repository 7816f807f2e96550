calotype_library(ui_overlay
  SOURCES overlaid_runs.cpp overlaid_samples.cpp overlay_page.cpp overlay_plot.cpp overlay_run_list.cpp
          settings_diff.cpp
  PUBLIC calotype_ui_widgets)
