calotype_library(browse
  SOURCES caption_files.cpp data_browser.cpp sample_catalog.cpp thumbnails.cpp
  PUBLIC calotype_data calotype_loss_ledger)
