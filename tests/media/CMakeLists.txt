calotype_library(test_pictures SOURCES pictures.cpp PUBLIC calotype_media calotype_test_support)
calotype_test(media SOURCES clip_test.cpp picture_test.cpp LIBRARIES calotype_test_pictures PkgConfig::VIPS)
