// What hardware does about a wrong access or instruction, and the evidence that the checks need to explain
// it.
#pragma once

#include "cpu/access.h"

void faults_access(struct warp *warp, const struct access *access, unsigned lane, device_address address);
// Stops the launch at something that the engine lacks. `what` must outlive the launch.
void faults_unsupported(struct warp *warp, const struct op *op, lane_mask mask, const char *what);
