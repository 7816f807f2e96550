pkg_check_modules(TOKENIZER_LIBRARIES REQUIRED IMPORTED_TARGET libpcre2-8>=10.40 libutf8proc)
calotype_library(text
  SOURCES bpe.cpp character_map.cpp cleaning.cpp entities.cpp pattern.cpp stages.cpp tokenizer.cpp unicode.cpp unigram.cpp
  PUBLIC calotype_formats
  PRIVATE PkgConfig::TOKENIZER_LIBRARIES)
