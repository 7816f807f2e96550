#include "core/data/captions.h"

#include "core/base/text.h"
#include "core/data/shots.h"

namespace calotype {

std::vector<std::string> completed_captions(std::vector<std::string> captions, const Dataset& dataset,
                                            const Sample& sample) {
  const std::string_view suffix = dataset.index().caption_suffix(sample);
  for (std::string& caption : captions) {
    if (!suffix.empty()) caption += cat(caption.empty() ? "" : " ", suffix);
    caption = with_trigger_word(std::move(caption), dataset.config().trigger_word);
  }
  return captions;
}

std::vector<std::string> whole_captions(const Dataset& dataset, const Sample& sample) {
  return completed_captions(split(dataset.index().caption(sample), '\n'), dataset, sample);
}

std::vector<std::string> shortened_captions(const Dataset& dataset, const Sample& sample,
                                            size_t alternative) {
  if (const std::string_view given = dataset.index().short_caption(sample); !given.empty())
    return completed_captions({std::string(given)}, dataset, sample);
  const std::string whole = split(dataset.index().caption(sample), '\n').at(alternative);
  std::vector<std::string> openings;
  for (size_t stop = whole.find(". "); stop != std::string::npos; stop = whole.find(". ", stop + 1))
    openings.push_back(whole.substr(0, stop + 1));
  if (!openings.empty()) openings.erase(openings.begin());
  openings.push_back(whole);
  return completed_captions(std::move(openings), dataset, sample);
}

}  // namespace calotype
