find_package(ZLIB REQUIRED)
calotype_library(formats
  SOURCES idx.cpp safetensors.cpp stored_tensor.cpp
  PUBLIC calotype_base
  PRIVATE ZLIB::ZLIB)
