#include "core/families/catalog.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/families/family_list.h"
#include "core/hub/model_files.h"
#include "core/run/checkpoint_index.h"

namespace calotype {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a namespace
#define CALOTYPE_DECLARE_SPEC(family) \
  namespace family {                  \
  FamilySpec spec();                  \
  }
#define CALOTYPE_LIST_SPEC(family) family::spec(),
// NOLINTEND(bugprone-macro-parentheses)

CALOTYPE_FOR_EACH_FAMILY(CALOTYPE_DECLARE_SPEC)

namespace {

std::string family_of_checkpoint(const CheckpointFolder& checkpoint) {
  const Json model = read_json_file(checkpoint.model_file());
  const Json family = model.is_object() ? model.value("family", Json()) : Json();
  if (family.is_string() && family_catalog().find(family) != nullptr) return family;
  throw InputError(cat(checkpoint.model_file().string(), " names the unknown family ", to_json_text(family),
                       ". Use the Calotype that wrote it, or a newer one."));
}

std::string identify_family(const fs::path& path) {
  std::error_code unreadable;
  if (path.is_relative() && !fs::exists(path, unreadable)) {
    throw InputError(
        cat(path.string(), " is no file here, so it is taken for a hub name. Set model.family as well."));
  }
  if (!fs::exists(path, unreadable)) throw InputError(cat(path.string(), " does not exist. Check the path."));
  if (const RunFolder run(path); run.is_run()) {
    // The oldest checkpoint says it as well as the newest, and any of them may be damaged.
    std::string trouble =
        cat(path.string(), " has no checkpoint yet. `calotype save` makes one in a running run.");
    for (const int64_t step : steps_in(run.checkpoints())) {
      try {
        return family_of_checkpoint(checkpoint_at(run, step));
      } catch (const InputError& error) {
        trouble = error.what();
      }
    }
    throw InputError(trouble);
  }
  if (const CheckpointFolder checkpoint(path); checkpoint.is_checkpoint())
    return family_of_checkpoint(checkpoint);
  std::exception_ptr unreadable_weights;
  for (const FamilySpec& family : family_catalog().families) {
    try {
      if (family.recognises(path)) return family.name;
    } catch (const InputError&) {  // perhaps only to this family
      if (!unreadable_weights) unreadable_weights = std::current_exception();
    }
  }
  if (unreadable_weights) std::rethrow_exception(unreadable_weights);
  throw InputError(cat(path.string(),
                       " is not a model of a known family. Give a run, a checkpoint, or a published "
                       "model's folder or weights file."));
}

}  // namespace

const Catalog& family_catalog() {
  static const Catalog catalog{{CALOTYPE_FOR_EACH_FAMILY(CALOTYPE_LIST_SPEC)}, identify_family};
  return catalog;
}

const Catalog& downloading_catalog() {
  static const Catalog catalog{family_catalog().families, [](const fs::path& path) {
                                 FetchOptions fetch = terminal_downloads();
                                 fetch.parts = family_catalog().hub_parts();
                                 return identify_family(path.is_absolute() ? path : model_files(path, fetch));
                               }};
  return catalog;
}

}  // namespace calotype
