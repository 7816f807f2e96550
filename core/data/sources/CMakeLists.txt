pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
calotype_library(sources
  SOURCES collector.cpp csv.cpp folder_names.cpp folder_source.cpp idx_source.cpp inspector.cpp labels.cpp
          listing.cpp metadata.cpp parallel.cpp record_source.cpp sample_index.cpp sample_reader.cpp scan.cpp
          shard_source.cpp table.cpp text_decoding.cpp
  PUBLIC calotype_base calotype_formats calotype_media
  PRIVATE calotype_layout PkgConfig::ARCHIVE PkgConfig::UTF8PROC)
