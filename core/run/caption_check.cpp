#include "core/run/caption_check.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"

namespace calotype {
namespace {

fs::path caption_check_file(const RunFolder& run) {
  return run.path() / "caption_check.json";
}

}  // namespace

std::optional<CaptionCheck> CaptionCheck::read(const RunFolder& run) {
  const fs::path file = caption_check_file(run);
  if (!fs::exists(file)) return std::nullopt;
  try {
    const Json stored = read_json_file(file);
    CaptionCheck check{stored.at("step")};
    for (size_t at = 0; at < stored.at("ids").size(); ++at)
      check.mismatches[stored["ids"].at(at)] = stored.at("mismatches").at(at);
    return check;
  } catch (const Json::exception&) {
    throw InputError(cat(printable(file.string()), " is damaged. Check the captions again."));
  }
}

void CaptionCheck::write(const RunFolder& run) const {
  Json ids = Json::array();
  Json values = Json::array();
  for (const auto& [id, mismatch] : mismatches) {
    ids.push_back(id);
    values.push_back(std::round(mismatch * 1e4) / 1e4);
  }
  write_file_atomically(caption_check_file(run),
                        to_json_text({{"step", step}, {"ids", ids}, {"mismatches", values}}) + "\n");
}

}  // namespace calotype
