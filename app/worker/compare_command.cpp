#include "app/worker/commands.h"

namespace calotype {

int compare_command(const WorkerRequest&) {
  return 1;
}

}  // namespace calotype
