#include <iostream>

#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/config/reference.h"
#include "core/families/catalog.h"
#include "core/launch/hardware.h"

int main(int argc, char** argv) {
  using namespace calotype;
  use_bus_order_for_gpus();
  Program program;
  add_training_commands(program);
  add_controls(program);
  add_queue_commands(program);
  add_model_commands(program);
  add_checkpoint_commands(program);
  add_compare_commands(program);
  add_serve_commands(program);
  add_curve_commands(program);
  add_data_commands(program);
  program.add("doctor", "Check the installation and list the devices", Command::hand_to_worker).json_flag();
  program.add("reference", "Print every config key with its default and meaning", [](const Command&) {
    std::cout << config_reference(family_catalog());
    return kExitDone;
  });
  add_host_commands(program);
  add_remote_commands(program);
  return program.run(argc, argv);
}
