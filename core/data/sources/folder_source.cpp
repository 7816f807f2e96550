#include "core/data/sources/folder_source.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/data/sources/folder_names.h"
#include "core/data/sources/listing.h"
#include "core/data/sources/metadata.h"
#include "core/data/sources/shard_source.h"

namespace calotype {
namespace {

/// What a folder hands down to everything in it.
struct Place {
  std::string folder;  ///< relative to the dataset, with its slash
  int depth = 0;
  bool above_classes = true;  ///< its subfolders name splits or classes
  bool in_split = false;
  Candidate defaults;
  Metadata* metadata = nullptr;
};

/// OneTrainer's masks and conditioning pictures.
bool is_companion(const std::string& name) {
  const std::string stem = lower_ascii(stem_of(name));
  return stem.ends_with("-masklabel") || stem.ends_with("-condlabel");
}

bool has_picture_content(const fs::path& path) {
  try {
    return sniff_picture(SliceReader({path}).read(0, kSignatureBytes)).has_value();
  } catch (const UnusableFile&) {
    return false;
  }
}

/// Finds the namesakes of one folder's pictures in a source's folders of references.
class ReferenceFolders {
 public:
  ReferenceFolders(const SourceOptions& source, const fs::path& subfolder) {
    for (const fs::path& root : source.references)
      folders_.emplace_back(root / subfolder, Listing(root / subfolder));
  }

  std::vector<std::string> namesakes(std::string_view stem) const {
    std::vector<std::string> files;
    for (const auto& [folder, listing] : folders_) {
      if (const std::string* found = listing.find_media(stem)) files.push_back((folder / *found).string());
    }
    return files;
  }

 private:
  std::vector<std::pair<fs::path, Listing>> folders_;
};

/// Pairs the pictures of one folder with their caption files, masks and references.
class Companions {
 public:
  Companions(const Listing& listing, std::string folder, const SourceOptions& source)
      : listing_(listing),
        folder_(std::move(folder)),
        masks_folder_(source.masks / folder_),
        references_(source, folder_) {
    for (const std::string& name : listing.files) {
      has_captions_ = has_captions_ || role_of(name) == FileRole::Caption;
      has_companions_ = has_companions_ || is_companion(name);
    }
    if (!source.masks.empty()) masks_.emplace(masks_folder_);
  }

  void attach(const std::string& name, Candidate& candidate) {
    const std::string stem(stem_of(name));
    if (has_captions_) {
      for (const std::string& guess : caption_file_names(name)) {
        const std::string* found = listing_.find(guess);
        if (found == nullptr) continue;
        if (candidate.caption_file.empty()) candidate.caption_file = folder_ + *found;
        used_.insert(found);
      }
    }
    if (const std::string* mask = masks_ ? masks_->find_media(stem) : nullptr) {
      candidate.mask_file = (masks_folder_ / *mask).string();
    } else if (const std::string* beside = take_companion(stem + "-masklabel")) {
      candidate.mask_file = folder_ + *beside;
    }
    candidate.reference_files = references_.namesakes(stem);
    if (!candidate.reference_files.empty()) return;
    if (const std::string* beside = take_companion(stem + "-condlabel"))
      candidate.reference_files.push_back(folder_ + *beside);
  }

  /// `name` is an element of the listing.
  bool is_used(const std::string& name) const { return used_.contains(&name); }

 private:
  const std::string* take_companion(const std::string& stem) {
    const std::string* found = has_companions_ ? listing_.find_media(stem) : nullptr;
    if (found != nullptr) used_.insert(found);
    return found;
  }

  const Listing& listing_;
  std::string folder_;
  fs::path masks_folder_;
  std::optional<Listing> masks_;
  ReferenceFolders references_;
  std::unordered_set<const std::string*> used_;
  bool has_captions_ = false;
  bool has_companions_ = false;
};

class FolderWalk {
 public:
  FolderWalk(const fs::path& root, Collector& collector) : root_(root), collector_(collector) {}

  void walk(Place place) {
    const std::string name = place.folder.substr(0, place.folder.size() - 1);
    if (place.depth > kDeepestFolder)
      return collector_.skip(name, cat("it lies over ", kDeepestFolder, " folders deep"));
    struct stat facts{};
    if (::stat((root_ / place.folder).c_str(), &facts) == 0 &&
        !visited_.emplace(facts.st_dev, facts.st_ino).second) {
      return collector_.skip(name, "through a link, this folder has been read already");
    }
    const Listing listing(root_ / place.folder);
    if (!listing.error.empty()) {
      if (place.depth == 0) throw InputError(cat("cannot read ", root_.string(), ": ", listing.error));
      return collector_.skip(name, "this folder cannot be read: " + listing.error);
    }
    collector_.pulse();
    std::optional<Metadata> metadata;
    if (const std::string* table = only_table(listing, place)) {
      place.metadata = &metadata.emplace(root_, place.folder, *table, collector_);
    }
    const bool has_pictures = read_files(listing, place);
    read_folders(listing, place, has_pictures);
    if (metadata) metadata->report_missing(collector_);
  }

 private:
  const std::string* only_table(const Listing& listing, const Place& place) const {
    const std::string* table = nullptr;
    for (const std::string& name : listing.files) {
      if (role_of(name) != FileRole::Table || (table != nullptr && extension_of(name) == "parquet")) continue;
      if (table != nullptr && extension_of(*table) != "parquet") {
        throw InputError(cat((root_ / place.folder).string(), " has both ", *table, " and ", name,
                             ". Keep one, or give the one to use as the dataset's path."));
      }
      table = &name;
    }
    return table;
  }

  /// Returns whether any file was proposed as a sample.
  bool read_files(const Listing& listing, const Place& place) {
    Companions companions(listing, place.folder, collector_.source());
    std::vector<const std::string*> others;
    bool proposed = false;
    for (const std::string& name : listing.files) {
      if (collector_.full()) return proposed;
      Candidate candidate = place.defaults;
      candidate.name = place.folder + name;
      const FileRole role = role_of(name);
      if (role == FileRole::Shard) {
        scan_shard(root_ / candidate.name, candidate, collector_);
      } else if (role == FileRole::UnsupportedPicture) {
        if (place.metadata != nullptr) place.metadata->describe(candidate);
        collector_.skip(candidate.name, unsupported_reason(name));
      } else if ((role == FileRole::Media && !is_companion(name)) ||
                 (role == FileRole::Other && has_picture_content(root_ / candidate.name))) {
        companions.attach(name, candidate);
        propose(std::move(candidate), place.metadata);
        proposed = true;
      } else if (role != FileRole::Table) {
        others.push_back(&name);
      }
    }
    for (const std::string* name : others) {
      if (companions.is_used(*name)) continue;
      if (role_of(*name) == FileRole::Media) {
        collector_.skip(place.folder + *name,
                        "its name marks it as a mask or condition, and no picture uses it");
      } else {
        ++collector_.findings().other_files[extension_of(*name)];
      }
    }
    return proposed;
  }

  void propose(Candidate candidate, Metadata* metadata) {
    if (metadata != nullptr && !metadata->describe(candidate)) {
      if (!metadata->is_companion(candidate.name))
        collector_.skip(candidate.name, metadata->name() + " does not list it");
    } else if (candidate.repeats == 0) {
      collector_.skip(candidate.name,
                      "its folder's name asks for 0 repeats; if the number is only part of the "
                      "name, set data.folder_repeats to false");
    } else {
      collector_.recognise(candidate.caption_file.empty() ? "pictures" : "pictures with caption files");
      collector_.add(std::move(candidate));
    }
  }

  /// Whether it is this source's folder of masks, or any source's folder of references.
  bool holds_companions(const fs::path& folder) const {
    const auto is_it = [&](const fs::path& other) {
      std::error_code absent;
      return fs::equivalent(folder, other, absent);
    };
    return is_it(collector_.source().masks) ||
           std::ranges::any_of(collector_.options().sources, [&](const SourceOptions& source) {
             return std::ranges::any_of(source.references, is_it);
           });
  }

  void read_folders(const Listing& listing, const Place& place, bool has_pictures) {
    std::vector<std::string> folders = listing.folders;
    std::erase_if(folders,
                  [&](const std::string& name) { return holds_companions(root_ / place.folder / name); });
    const auto count = [&](std::optional<Split> split) {
      return std::ranges::count_if(folders,
                                   [&](const std::string& name) { return split_named(name) == split; });
    };
    // A class may be called "train" too, but then it has neighbours that are not splits.
    const bool splits = place.above_classes && count(Split::Train) > 0 &&
                        (count(std::nullopt) == 0 || count(Split::Validation) > 0);
    const bool has_validation = count(Split::Validation) > 0;
    const bool wrapper = folders.size() == 1 && !has_pictures;

    for (const std::string& name : folders) {
      if (collector_.full()) return;
      Place inner = place;
      inner.folder += name + "/";
      ++inner.depth;
      if (const auto split = splits ? split_named(name) : std::nullopt) {
        if (split == Split::Test && has_validation) {
          collector_.skip(place.folder + name, "this folder is the test split, which is left untouched");
          continue;
        }
        inner.in_split = true;
        inner.defaults.held_out = place.defaults.held_out || split != Split::Train;
        if (split != Split::Train) collector_.recognise("train and validation folders");
      } else if (place.above_classes) {
        name_class(name, wrapper, inner);
      }
      walk(std::move(inner));
    }
  }

  /// A folder with no neighbours only wraps the dataset, so the classes are looked for inside it.
  void name_class(const std::string& name, bool wrapper, Place& place) {
    const auto kohya = collector_.options().folder_repeats ? repeats_named(name) : std::nullopt;
    if (kohya) {
      collector_.recognise("kohya folders");
      place.defaults.repeats = kohya->repeats;
      place.defaults.caption = kohya->text;
    } else if (!wrapper) {
      collector_.recognise("class folders");
    } else if (!place.in_split) {  // a split may well hold just one of the classes
      return;
    }
    place.defaults.label = {tidy_caption(kohya ? kohya->text : name, CaptionLines::Join).text};
    place.above_classes = wrapper && !kohya;
  }

  const fs::path& root_;
  Collector& collector_;
  std::set<std::pair<dev_t, ino_t>> visited_;
};

}  // namespace

std::array<std::string, 3> caption_file_names(const std::string& picture) {
  const std::string stem(stem_of(picture));
  return {stem + ".txt", stem + ".caption", picture + ".txt"};
}

void scan_folder(const fs::path& root, Collector& collector) {
  FolderWalk(root, collector).walk({.defaults = {.store = collector.add_store({.path = root})}});
}

void scan_single_file(const fs::path& path, Collector& collector) {
  const fs::path folder = path.parent_path();
  Candidate candidate = {.store = collector.add_store({.path = folder}), .name = path.filename()};
  const Listing listing(folder);
  Companions(listing, "", collector.source()).attach(candidate.name, candidate);
  collector.recognise("one file");
  collector.add(std::move(candidate));
}

void scan_list(const fs::path& path, Collector& collector) {
  const fs::path folder = path.parent_path();
  const uint32_t store = collector.add_store({.path = folder});
  collector.recognise("list");
  std::unordered_map<uint64_t, uint32_t> mentions;
  std::optional<Listing> masks;
  if (!collector.source().masks.empty()) masks.emplace(collector.source().masks);
  std::map<fs::path, ReferenceFolders> references;
  const auto namesakes = [&](const fs::path& subfolder, const fs::path& file) {
    return references.try_emplace(subfolder, collector.source(), subfolder)
        .first->second.namesakes(file.stem().native());
  };
  const bool legacy = read_table(path, collector.options(), [&](const TableRow& row) {
    if (row.file.empty()) return collector.skip(path.filename(), cat("line ", row.line, " names no file"));
    if (row.file.find("://") != std::string::npos) {
      return collector.skip(row.file, "it is a URL; download the picture and list its path");
    }
    const fs::path file = (folder / row.file).lexically_normal();
    const fs::path relative = file.lexically_relative(folder);
    Candidate candidate = {.store = store, .name = relative.native().starts_with("../") ? file : relative};
    if (const std::string* mask = masks ? masks->find_media(file.stem().native()) : nullptr) {
      candidate.mask_file = collector.source().masks / *mask;
    }
    if (!collector.source().references.empty()) {
      if (const fs::path name = candidate.name; name.is_relative())
        candidate.reference_files = namesakes(name.parent_path(), file);
      if (candidate.reference_files.empty()) candidate.reference_files = namesakes("", file);
    }
    candidate.member = mentions[hash_bytes(candidate.name)]++;
    apply_row(row, "", candidate);
    collector.add(std::move(candidate));
  });
  collector.findings().legacy_texts += legacy ? 1 : 0;
}

}  // namespace calotype
