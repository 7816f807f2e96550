calotype_library(layout SOURCES buckets.cpp framing.cpp packing.cpp PUBLIC calotype_media)
