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

void expect_new(const fs::path& out) {
  if (fs::exists(out) && !(fs::is_directory(out) && fs::is_empty(out)))
    throw InputError(cat("--out ", out.string(), " already exists, and is left as it is. Give a new name."));
}

/// One adapter becomes `out`. Those of several experts become NAME.EXPERT.safetensors.
std::vector<std::string> place_beside(const fs::path& out, const fs::path& staging,
                                      const std::vector<fs::path>& adapters) {
  std::vector<std::string> targets;
  for (const fs::path& file : adapters) {
    const std::string expert = file.parent_path();
    targets.push_back(expert.empty() ? out
                                     : fs::path(out).replace_extension(expert + out.extension().string()));
    expect_new(targets.back());
  }
  for (size_t at = 0; at < adapters.size(); ++at)
    write_file_atomically(targets[at], read_file(staging / adapters[at]));
  return targets;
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
  if (request.has("part") && format != kContainerFormat)
    throw InputError(cat("--part goes with --format ", kContainerFormat, ". Leave it out."));
  expect_new(out);
  prepare_folder(out.parent_path(), "--out");

  StagedFolder staged(out);
  std::vector<fs::path> adapters;
  if (exports_adapter) {
    adapters = export_lora(source, families, format, staged.path(), out.stem());
  } else {
    families.named(source.description.family)
        .export_model(is_lora ? merged_model(source, families, terminal_downloads()) : source,
                      {format, staged.path(), out, terminal_downloads(), request.all("part")});
  }
  if (!is_one_file) staged.commit();
  const std::vector<std::string> written =
      is_one_file ? place_beside(out, staged.path(), adapters) : std::vector{out.string()};
  std::cout << "Exported " << source.path.string() << " to " << join(written, " and ") << "\n";
  return kExitDone;
}

}  // namespace calotype
