#pragma once

#include "core/launch/worker_request.h"

// The commands that need tensors. Each returns the exit status, or throws.
namespace calotype {

int train_command(const WorkerRequest& request);
int check_command(const WorkerRequest& request);
int sample_command(const WorkerRequest& request);
int eval_command(const WorkerRequest& request);
int export_command(const WorkerRequest& request);
int compare_command(const WorkerRequest& request);
int serve_command(const WorkerRequest& request);
int data_command(const WorkerRequest& request);
int doctor_command(const WorkerRequest& request);

}  // namespace calotype
