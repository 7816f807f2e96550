#pragma once

#include <vector>

#include "core/base/json.h"
#include "core/formats/stored_tensor.h"

namespace calotype {

/// All but the counts are of the finite values, and mean nothing if there are none.
struct TensorStatistics {
  static constexpr size_t kBins = 64;

  int64_t finite = 0;
  int64_t non_finite = 0;
  int64_t zeros = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
  double deviation = 0;  ///< the standard one, over n
  /// Equal bins from `min` to `max`, which the last includes. If the two are equal, all are in the middle
  /// bin.
  std::vector<int64_t> histogram;

  Json to_json() const;
};

/// Reads the tensor twice, a piece at a time, and gives its pages back.
TensorStatistics measure_tensor(const StoredTensor& tensor);

}  // namespace calotype
