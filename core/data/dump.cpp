#include "core/data/dump.h"

#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/data/captions.h"
#include "core/data/shots.h"
#include "core/data/sources/parallel.h"
#include "core/media/clip_writer.h"
#include "core/media/image_writer.h"

namespace calotype {
namespace {

constexpr size_t kLongestDumpName = 230;  // with its endings, within the 255 bytes of a file's name

/// Relative to the dump's folder, which it never leaves, and without an ending.
fs::path dump_name(const Dataset& dataset, const Sample& sample) {
  const Store& store = dataset.index().stores[sample.store];
  const bool is_file = store.kind == Store::Kind::Folder;
  std::string name = is_file ? dataset.index().name(sample) : store.name;
  if (!is_file || sample.member > 0) name += "." + zero_padded(sample.member, 6);
  if (sample.media.frames > 1) name += "." + zero_padded(sample.media.frame, 3);

  fs::path path;
  if (dataset.sources().size() > 1) path = cat("source-", store.source + 1);
  for (const fs::path& part : fs::path(name).relative_path()) path /= part == ".." ? "_" : part;
  if (const std::string file = path.filename(); file.size() > kLongestDumpName) {
    path.replace_filename(file.substr(0, kLongestDumpName - 17) + "." + to_hex(hash_bytes(file)));
  }
  return path;
}

/// A list's pictures can lie anywhere, and a subfolder of the dump can be the dataset, so each file is
/// checked.
void check_dump_is_outside(const Dataset& dataset, const fs::path& folder) {
  std::set<std::pair<fs::path, fs::path>> places;
  for (const Sample& sample : dataset.index().samples) {
    const bool is_file = dataset.index().stores[sample.store].kind == Store::Kind::Folder;
    const fs::path target = (folder / dump_name(dataset, sample)).parent_path();
    places.emplace(target, is_file ? dataset.index().file(sample).path.parent_path() : "");
    for (const Reference& reference : dataset.index().references(sample)) {
      places.emplace(target, dataset.index().reference_file(sample, reference).parent_path());
    }
  }
  for (const auto& [target, origin] : places) {
    std::error_code absent;
    if (!dataset.config().folder_holding(target) && !fs::equivalent(target, origin, absent)) continue;
    throw InputError(cat("--dump would write into ", target.string(),
                         ", which is a part of the dataset. Choose another folder."));
  }
}

void dump_sample(const Views& views, int64_t at, int channels, const fs::path& folder) {
  const Dataset& dataset = views.dataset();
  const fs::path base = folder / dump_name(dataset, dataset.sample(at));
  const Shot shot = {static_cast<View>(at * views.per_sample())};
  ShotImages images;
  std::vector<Image> frames;
  std::map<int, Image> references;
  try {
    images = render_shot(views, shot, channels);
    if (dataset.sample(at).media.is_window()) frames = render_frames(views, shot, channels);
    for (const Shot& reference : reference_shots(views, shot)) {
      if (!shot_problem(views, reference).empty()) continue;  // data_warnings tells of it
      references[reference.reference] = render_shot(views, reference, channels).colour;
    }
  } catch (const UnusableFile& error) {
    throw std::runtime_error(cat(printable(dataset.name(at)), ": ", error.what()));
  }
  const std::vector<std::string> captions = whole_captions(dataset, dataset.sample(at));

  create_folders(base.parent_path());
  write_file(base.native() + ".png", encode_image(images.colour, "a.png"));
  write_file(base.native() + ".txt", join(captions, "\n"));
  if (!frames.empty())
    write_file(base.native() + ".mp4", encode_clip(frames, dataset.config().frame_rate, "a.mp4"));
  if (images.mask) write_file(base.native() + "-masklabel.png", encode_image(*images.mask, "a.png"));
  for (const auto& [which, image] : references) {
    write_file(cat(base.native(), which > 0 ? cat("-", which + 1) : "", "-condlabel.png"),
               encode_image(image, "a.png"));
  }
}

}  // namespace

void dump_samples(const Views& views, int channels, const fs::path& folder, const ReportProgress& progress) {
  check_dump_is_outside(views.dataset(), folder);
  const int64_t count = views.dataset().size();
  parallel_for(
      count, usable_cores(),
      [&](size_t at, const std::stop_token&) {
        dump_sample(views, static_cast<int64_t>(at), channels, folder);
      },
      [&](size_t done) {
        if (progress) progress({"Writing samples", static_cast<int64_t>(done), count});
      });
}

}  // namespace calotype
