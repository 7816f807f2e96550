#pragma once

#include "tests/support/small_run.h"

namespace calotype::test {

/// Fills the workspace's `pictures`, and makes the run's config train on them in buckets of about 32 x 32:
///   cats/tall.png    40 x 80, "A tall cat"
///   cats/wide.png    100 x 40, "Ein Kätzchen", with a mask that is black on the left
///   dogs/0.png...    six of 32 x 32; the first three are "a dog, number N"
///   dogs/empty.png   skipped
void write_mixed_folder(const SmallRun& small);

/// Makes the run's config train Wan's fixture on `clips/bars.mp4`, in two windows of five frames.
void write_clip_folder(const SmallRun& small);

}  // namespace calotype::test
