calotype_library(browse
  SOURCES caption_files.cpp data_browser.cpp sample_catalog.cpp thumbnails.cpp
  PUBLIC calotype_data calotype_loss_ledger)
target_link_libraries(calotype_browse PRIVATE calotype_base64)
