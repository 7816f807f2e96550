#pragma once

#include "core/run/caption_check.h"
#include "core/train/job.h"

namespace calotype {

/// Measures every sample's loss with its own caption or class and with none, under the same high noise. A
/// caption that does not help is probably wrong. The job must be loaded, on one rank. Throws InputError if
/// captions make no difference to its loss.
CaptionCheck check_captions(Job& job, const ReportProgress& progress);

}  // namespace calotype
