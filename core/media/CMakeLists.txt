pkg_check_modules(VIPS REQUIRED IMPORTED_TARGET vips-cpp)
calotype_library(media
  SOURCES image_writer.cpp vips_runtime.cpp
  PUBLIC calotype_base
  PRIVATE PkgConfig::VIPS)
