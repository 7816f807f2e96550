#include "tests/support/small_run.h"

#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/run/checkpoint_index.h"
#include "core/run/control.h"
#include "core/run/events.h"

namespace calotype::test {

SmallRun::SmallRun()
    : config(workspace.write("small.yaml",
                             cat("model: {family: nit, preset: tiny, depth: 2, width: 32, heads: 2}\n"
                                 "data: {path: ",
                                 (fashion_mnist() / "t10k-images-idx3-ubyte.gz").string(),
                                 ", resolution: 28, batch_size: 8, max_samples: 100, flip: true}\n"
                                 "optimizer: {warmup_steps: 3, schedule: cosine}\n"
                                 "train: {steps: 12, threads: 1, device: cpu, precision: fp32}\n"
                                 "checkpoint: {every: 4}\n"
                                 "preview: {every: 0, count: 2, steps: 3}\n"))),
      run(workspace / "it's a $run") {}

SmallRun::~SmallRun() {
  send_control(run, Control::Abandon);
}

std::vector<std::string> SmallRun::train_command(const std::vector<std::string>& settings) const {
  std::vector<std::string> arguments = {"train", config, "--run", run.path()};
  for (const std::string& setting : settings) arguments.insert(arguments.end(), {"--set", setting});
  return calotype_command(arguments);
}

Outcome SmallRun::train(const std::vector<std::string>& settings) const {
  return Process(train_command(settings)).wait();
}

Outcome SmallRun::control(const std::string& command, std::vector<std::string> flags) const {
  flags.insert(flags.begin(), {command, run.path()});
  return run_calotype(flags);
}

RunStatus SmallRun::status() const {
  return run.is_run() ? read_status(run) : RunStatus{{.state = RunState::Lost}};
}

bool SmallRun::reaches_step(int64_t step) const {
  return eventually([&] { return status().step >= step; });
}

bool SmallRun::reaches_state(RunState state) const {
  return eventually([&] { return status().state == state; });
}

std::vector<Json> SmallRun::events(const std::string& type) const {
  std::vector<Json> found = read_all_events(run.events_file());
  std::erase_if(found, [&](const Json& event) { return event["type"] != type; });
  return found;
}

std::vector<int64_t> SmallRun::steps_of(const std::string& type) const {
  std::vector<int64_t> steps;
  for (const Json& event : events(type)) steps.push_back(event["step"]);
  return steps;
}

std::string SmallRun::weights_at(int64_t step) const {
  const CheckpointFolder checkpoint = checkpoint_at(run, step);
  std::string sums;
  for (const std::string& role : checkpoint.roles())
    sums += cat(role, ":", to_hex(hash_file(checkpoint.weights_file(role))), " ");
  return sums;
}

}  // namespace calotype::test
