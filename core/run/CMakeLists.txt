calotype_library(run
  SOURCES checkpoint_index.cpp control.cpp events.cpp liveness.cpp preview_index.cpp run_folder.cpp status.cpp
  PUBLIC calotype_base)
