calotype_library(checkpoints
  SOURCES branch.cpp deletion.cpp fork.cpp listing.cpp record.cpp tensor_statistics.cpp validation_losses.cpp
  PUBLIC calotype_config calotype_formats calotype_run)
