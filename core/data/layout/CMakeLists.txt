calotype_library(layout SOURCES buckets.cpp framing.cpp packing.cpp reference.cpp PUBLIC calotype_media)
