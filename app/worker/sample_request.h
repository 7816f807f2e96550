#pragma once

#include "app/worker/model_request.h"

namespace calotype {

/// What the flags of `calotype sample` ask that model to draw: its labels, prompts and pictures, at their
/// size, seed and options. Throws InputError.
SampleRequest pictures_asked_for(const WorkerRequest& request, const RequestedModel& requested);

}  // namespace calotype
