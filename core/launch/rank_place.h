#pragma once

#include <cstdint>
#include <string>

namespace calotype {

/// Where one training process stands in its job. Launchers say so in the environment: ours and torchrun in
/// RANK, WORLD_SIZE, LOCAL_RANK, LOCAL_WORLD_SIZE, MASTER_ADDR and MASTER_PORT, and srun in its own
/// variables.
struct RankPlace {
  int64_t rank = 0;
  int64_t size = 1;
  int64_t local_rank = 0;
  int64_t local_size = 1;
  /// CALOTYPE_MEETING_FILE: the ranks of one machine meet in this new file, and open no port for that.
  std::string meeting_file;
  /// Otherwise they meet at a port that rank 0 serves, unless the launcher does.
  std::string master_address;
  int master_port = 0;
  bool launcher_serves = false;
  /// Tells this start from earlier ones that met in the same place.
  int64_t restart = 0;

  bool is_leader() const { return rank == 0; }
  bool is_on_one_machine() const { return local_size == size; }

  /// A job of one if no launcher has spoken. Throws InputError for variables that make no sense.
  static RankPlace from_environment();
};

}  // namespace calotype
