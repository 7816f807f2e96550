#include <iostream>

#include "app/worker/commands.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/families/registry.h"
#include "core/media/image_writer.h"
#include "core/train/job.h"

namespace calotype {
namespace {

void dump_samples(const Job& job, const fs::path& folder) {
  create_folders(folder);
  for (int64_t index = 0; index < job.dataset->size(); ++index) {
    const std::string name = job.dataset->name(index);
    write_file(folder / (name + ".png"), encode_image(to_image(job.examples->pixels(index)), "a.png"));
    write_file(folder / (name + ".txt"), job.model->description().class_name(job.dataset->label(index)));
  }
}

}  // namespace

int check_command(const WorkerRequest& request) {
  Settings settings = load_config(request.get("config"), request.all("set"), all_families().catalog);
  throw_problems(missing_paths(settings));
  const std::optional<std::string> dump = request.find("dump");
  if (dump) check_outside_dataset(settings, resolve_path(*dump), "--dump");
  const Job job(std::move(settings), all_families(), std::nullopt);
  if (dump) dump_samples(job, resolve_path(*dump));

  const auto train = job.settings.section<TrainConfig>("train");
  const ModelDescription& model = job.model->description();
  const int64_t parameters = job.model->trained_parameter_count();
  const int64_t checkpoint_bytes = parameters * 4 * (job.settings.get("ema.enabled") == true ? 4 : 3);
  std::vector<std::string> warnings(job.notices.size());
  std::ranges::transform(job.notices, warnings.begin(), &Notice::text);
  if (request.has("json")) {
    print_json({{"samples", job.dataset->size()},
                {"skipped", Json::array()},
                {"classes", model.class_count},
                {"family", model.family},
                {"parameters", parameters},
                {"steps", job.total_steps},
                {"steps_per_epoch", job.plan->steps_per_epoch()},
                {"device", job.compute.device.str()},
                {"precision", train.precision},
                {"checkpoint_bytes", checkpoint_bytes},
                {"warnings", warnings}});
    return kExitDone;
  }
  print_table(
      {{"Data", cat(counted(job.dataset->size(), "sample"), " in ", counted(model.class_count, "class"),
                    ", at ", model.size.width, "x", model.size.height)},
       {"Model", cat(model.family, ", ", counted(parameters, "parameter"))},
       {"Length",
        cat(counted(job.total_steps, "step"), "; an epoch is ", format_count(job.plan->steps_per_epoch()))},
       {"Compute",
        cat(job.compute.device.str(), ", ", train.precision, ", ", counted(train.threads, "thread"))},
       {"Disk", format_bytes(static_cast<double>(checkpoint_bytes)) + " a checkpoint"}});
  for (const std::string& warning : warnings) std::cerr << "warning: " << warning << "\n";
  std::cout << "Ready to train.\n";
  return kExitDone;
}

}  // namespace calotype
