#include "app/worker/commands.h"

namespace calotype {

int data_command(const WorkerRequest&) {
  return 1;
}

}  // namespace calotype
