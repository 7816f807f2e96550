calotype_library(eval TENSORS
  SOURCES comparison.cpp distances.cpp evaluation.cpp real_pictures.cpp
  PUBLIC calotype_train
  PRIVATE calotype_layout calotype_media)
