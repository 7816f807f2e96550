calotype_library(ui_playground
  SOURCES draw_form.cpp draw_values.cpp drawing_list.cpp drawing_view.cpp model_worker.cpp playground_page.cpp
          playground_session.cpp
  PUBLIC calotype_ui_widgets)
