#include "app/worker/commands.h"

namespace calotype {

int serve_command(const WorkerRequest&) {
  return 1;
}

}  // namespace calotype
