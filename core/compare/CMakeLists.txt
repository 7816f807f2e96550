calotype_library(compare SOURCES cell_cache.cpp grid.cpp PUBLIC calotype_run)

calotype_library(compare_weights TENSORS
  SOURCES contender.cpp preview_rows.cpp weight_change.cpp
  PUBLIC calotype_compare calotype_train)

# The page's files become string constants.
set(page ${PROJECT_SOURCE_DIR}/resources/compare)
set(page_files ${page}/page.html ${page}/page.css ${page}/pictures.js ${page}/weights.js ${page}/page.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(file IN LISTS page_files)
  cmake_path(GET file FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${file} ${name})
endforeach()
configure_file(page_files.h.in ${PROJECT_BINARY_DIR}/generated/core/compare/page_files.h @ONLY)
calotype_library(compare_page SOURCES page.cpp PUBLIC calotype_compare PRIVATE calotype_layout calotype_media)
target_link_libraries(calotype_compare_page PRIVATE calotype_base64)
