calotype_library(encoders TENSORS
  SOURCES autoencoder.cpp pixel_autoencoder.cpp
  PUBLIC calotype_nn)
