calotype_library(data TENSORS
  SOURCES batch_plan.cpp dataset.cpp loader.cpp
  PUBLIC calotype_config calotype_encoders)
