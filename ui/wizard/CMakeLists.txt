calotype_library(ui_wizard
  SOURCES draft_check.cpp findings.cpp findings_view.cpp folder_field.cpp goals.cpp placement_fields.cpp run_draft.cpp
          wizard_page.cpp
  PUBLIC calotype_ui_widgets)
