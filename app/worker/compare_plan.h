#pragma once

#include "core/compare/cell_cache.h"
#include "core/compare/contender.h"
#include "core/compare/grid.h"
#include "core/launch/worker_request.h"

namespace calotype {

/// The grid that the flags of `calotype compare` ask for, with the cells that the cache has. Making it checks
/// all that can be checked without loading a model. Throws InputError.
class ComparePlan {
 public:
  struct Column {
    size_t contender = 0;
    std::string weights_title;  ///< without the sampler's axes
    WorkerRequest flags;        ///< as `calotype sample` would be given them
  };

  ComparePlan(const WorkerRequest& request, CellCache& cache);

  /// The flags with which `calotype sample` draws that cell.
  WorkerRequest flags_of(size_t row, size_t column) const;
  /// Throws InputError if a row was refused by every column.
  void check_rows() const;

  std::vector<Contender> contenders;
  std::vector<Column> columns;
  CompareGrid grid;
  int64_t trajectory_frames = 0;

 private:
  void open_contenders(const WorkerRequest& request, const CellCache& cache);
  void tell_namesakes_apart();
  void add_columns(const WorkerRequest& request, size_t contender);
  void add_rows(const WorkerRequest& request);
  void warn_of_unlike_noise(const WorkerRequest& request);
  GridCell look_up(size_t row, size_t column, CellCache& cache) const;
};

/// In a cell's folder in place of its pictures: why its model cannot draw it.
inline constexpr const char* kRefusalFile = "refusal.txt";

}  // namespace calotype
