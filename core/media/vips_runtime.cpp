#include "core/media/vips_runtime.h"

#include <mutex>
#include <stdexcept>
#include <string>
#include <vips/vips8>

namespace calotype {

void start_vips() {
  static std::once_flag started;
  std::call_once(started, [] {
    if (VIPS_INIT("calotype") != 0) throw std::runtime_error(std::string("libvips: ") + vips_error_buffer());
    vips_concurrency_set(1);  // callers work on several pictures at once
    vips_cache_set_max(0);    // its cache is keyed by name, so it would serve a file's old content
    // Its warnings name no file. What matters is reported by our callers.
    const GLogFunc ignore = [](const gchar*, GLogLevelFlags, const gchar*, gpointer) {};
    g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, ignore, nullptr);
  });
}

std::string saved_bytes(const vips::VImage& image, const char* format) {
  void* buffer = nullptr;
  size_t size = 0;
  image.write_to_buffer(format, &buffer, &size);
  std::string bytes(static_cast<const char*>(buffer), size);
  g_free(buffer);
  return bytes;
}

}  // namespace calotype
