pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
configure_file(version.h.in ${PROJECT_BINARY_DIR}/generated/core/base/version.h)
calotype_library(base
  SOURCES console.cpp files.cpp hash.cpp image.cpp json.cpp paths.cpp programs.cpp random.cpp text.cpp tool.cpp
  PUBLIC nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE PkgConfig::XXHASH)
