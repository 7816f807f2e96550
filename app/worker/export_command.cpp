#include <algorithm>
#include <iostream>

#include "app/worker/commands.h"
#include "app/worker/model_request.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/families/registry.h"
#include "core/train/lora_export.h"

namespace calotype {

namespace {

void check_format(const std::string& format, const FamilySpec& family, bool is_lora) {
  std::vector<std::string> formats = family.export_formats;
  if (is_lora) formats.insert(formats.begin(), kLoraFormats.begin(), kLoraFormats.end());
  if (std::ranges::count(formats, format) > 0) return;
  throw InputError(cat("--format must be one of ", join(formats, ", "), " for ", is_lora ? "a LoRA on " : "",
                       family.title, ", but is '", printable(format), "'."));
}

}  // namespace

int export_command(const WorkerRequest& request) {
  const Families& families = all_families();
  const ModelSource source = open_requested_model(request);
  const bool is_lora = !source.description.lora.is_null();
  const std::string format = lower_ascii(request.get("format"));
  check_format(format, *families.catalog.find(source.description.family), is_lora);
  const bool exports_adapter = std::ranges::count(kLoraFormats, format) > 0;
  const fs::path out = resolve_path(request.get("out"));
  const bool is_one_file = lower_ascii(out.extension().string()) == ".safetensors";
  if (is_one_file && (!exports_adapter || format == "peft"))
    throw InputError(cat("--format ", format, " writes several files. Give --out a folder."));
  if (fs::exists(out) && !(fs::is_directory(out) && fs::is_empty(out)))
    throw InputError(cat("--out ", out.string(), " already exists, and is left as it is. Give a new name."));
  prepare_folder(out.parent_path(), "--out");

  StagedFolder staged(out);
  if (exports_adapter) {
    export_lora(source, families, format, staged.path() / lora_file_name(format), out.stem());
  } else {
    families.named(source.description.family)
        .export_model(is_lora ? merged_model(source, families, terminal_downloads()) : source,
                      {format, staged.path(), out, terminal_downloads()});
  }
  is_one_file ? write_file_atomically(out, read_file(staged.path() / lora_file_name(format)))
              : staged.commit();
  std::cout << "Exported " << source.path.string() << " to " << out.string() << "\n";
  return kExitDone;
}

}  // namespace calotype
