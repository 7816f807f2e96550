pkg_check_modules(VIPS REQUIRED IMPORTED_TARGET GLOBAL vips-cpp>=8.12)
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil libswscale)
calotype_library(media
  SOURCES clip.cpp clip_reader.cpp clip_writer.cpp image_ops.cpp image_writer.cpp media_file.cpp mp4_writer.cpp
          picture.cpp timeline.cpp vips_runtime.cpp
  PUBLIC calotype_base
  PRIVATE PkgConfig::VIPS PkgConfig::FFMPEG)
