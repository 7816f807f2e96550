calotype_library(nn TENSORS
  SOURCES attention.cpp block_runner.cpp embeddings.cpp layers.cpp module.cpp packing.cpp tensor_io.cpp weights.cpp
          convolution.cpp
  PUBLIC calotype_formats)
