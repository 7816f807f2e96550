#include <algorithm>
#include <iostream>

#include "app/worker/commands.h"
#include "app/worker/model_request.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/families/registry.h"

namespace calotype {

int export_command(const WorkerRequest& request) {
  const ModelSource source = open_requested_model(request);
  const FamilySpec& family = *all_families().catalog.find(source.description.family);
  const std::string format = lower_ascii(request.get("format"));
  if (std::ranges::count(family.export_formats, format) == 0) {
    throw InputError(cat("--format must be one of ", join(family.export_formats, ", "), " for ", family.title,
                         ", but is '", printable(format), "'."));
  }
  const fs::path out = resolve_path(request.get("out"));
  if (fs::exists(out) && !(fs::is_directory(out) && fs::is_empty(out))) {
    throw InputError(
        cat("--out ", out.string(), " already exists, and is left as it is. Give a new folder."));
  }
  prepare_folder(out.parent_path(), "--out");

  StagedFolder staged(out);
  all_families().named(family.name).export_model(source, {format, staged.path(), out, terminal_downloads()});
  staged.commit();
  std::cout << "Exported " << source.path.string() << " to " << out.string() << "\n";
  return kExitDone;
}

}  // namespace calotype
