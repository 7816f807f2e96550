#pragma once

#include <string>
#include <vector>

#include "core/data/dataset.h"

// What a sample's caption can become before the dropout. Each form has its suffix and the trigger word.
namespace calotype {

/// Adds the sample's suffix and the trigger word to each.
std::vector<std::string> completed_captions(std::vector<std::string> captions, const Dataset& dataset,
                                            const Sample& sample);

/// Its alternatives at full length. There is always one, which may be empty.
std::vector<std::string> whole_captions(const Dataset& dataset, const Sample& sample);

/// What may stand for one of those: the sample's short caption, or else the first two, three... or all of its
/// sentences.
std::vector<std::string> shortened_captions(const Dataset& dataset, const Sample& sample, size_t alternative);

}  // namespace calotype
