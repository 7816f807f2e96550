#pragma once

#include <filesystem>
#include <string>

namespace calotype {

/// The variables of huggingface_hub, read as it reads them.
struct HubSettings {
  std::filesystem::path cache;
  std::string endpoint;  ///< without a trailing slash
  std::string token;     ///< empty if there is none; never to be shown or stored
  bool offline = false;
  long question_timeout = 0;  ///< seconds of silence after which a request for facts fails
  long download_timeout = 0;  ///< the same for a download

  static HubSettings from_environment();
};

}  // namespace calotype
