#pragma once

#include <string>
#include <string_view>

namespace calotype {

std::string in_base64(std::string_view bytes);

}  // namespace calotype
