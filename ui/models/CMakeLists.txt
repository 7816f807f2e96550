calotype_library(ui_models
  SOURCES background.cpp commands.cpp config_document.cpp device_model.cpp expert_spans.cpp host_model.cpp
          launch_choices.cpp launcher.cpp metric_parts.cpp mirror_keeper.cpp preview_model.cpp qt_text.cpp
          queue_model.cpp recipes.cpp run_list_model.cpp run_watcher.cpp studio_conf.cpp
          text_file.cpp
  PUBLIC Qt6::Gui calotype_catalog calotype_config calotype_curves calotype_remote calotype_run)
