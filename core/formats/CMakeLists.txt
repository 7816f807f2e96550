find_package(ZLIB REQUIRED)
calotype_library(formats
  SOURCES idx.cpp pickle.cpp pickled_tensor.cpp published_config.cpp safetensors.cpp stored_tensor.cpp
          torch_archive.cpp weights.cpp zip_index.cpp
  PUBLIC calotype_base
  PRIVATE z) # by name: CMake cannot order a full path before the zlib that conda puts beside LibTorch
calotype_library(tfevents SOURCES tfevents.cpp)
calotype_library(base64 SOURCES base64.cpp)
