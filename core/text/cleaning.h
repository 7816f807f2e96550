#pragma once

#include <string>
#include <string_view>

namespace calotype {

/// A prompt as Wan's pipelines prepare it: repaired as by ftfy, its HTML entities decoded twice, and each run
/// of white space made one space, with none at the ends. Unlike ftfy it leaves mis-decoded UTF-8 as it is.
/// Throws InputError if the text is not UTF-8.
std::string clean_prompt(std::string_view text);

}  // namespace calotype
