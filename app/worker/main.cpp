#include <map>

#include "app/worker/commands.h"
#include "core/base/console.h"
#include "core/launch/hardware.h"
#include "core/train/compute.h"

int main(int argc, char** argv) {
  using namespace calotype;
  const std::map<std::string, int (*)(const WorkerRequest&)> commands = {
      {"train", train_command}, {"check", check_command},   {"sample", sample_command},
      {"eval", eval_command},   {"export", export_command}, {"doctor", doctor_command},
      {"data", data_command},   {"serve", serve_command},   {"compare", compare_command},
  };
  use_bus_order_for_gpus();
  const WorkerRequest request = WorkerRequest::parse({argv + 1, argv + argc});
  return run_command(request.has("json"), [&] {
    // A user's own words, as after torchrun or srun.
    if (request.command() == "train" && !request.has("config"))
      become_program("calotype", {argv + 1, argv + argc});
    const auto command = commands.find(request.command());
    if (command == commands.end())
      throw InputError("calotype-worker is started by `calotype`. See `calotype --help`.");
    try {
      return command->second(request);
    } catch (const c10::Error& error) {
      throw std::runtime_error(cause_of(error));
    }
  });
}
