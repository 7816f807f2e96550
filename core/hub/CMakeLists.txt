find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
calotype_library(hub
  SOURCES cache.cpp checksum.cpp http.cpp model_files.cpp repository.cpp settings.cpp
  PUBLIC calotype_base
  PRIVATE calotype_config calotype_formats CURL::libcurl OpenSSL::Crypto)
