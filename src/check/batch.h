// Joins the faults of one source line. A line often becomes several instructions, by unrolling or as a read
// and a write, and each sees only part of what the launch did there.
#pragma once

#include "check/launch.h"

// Between these two calls, the calling thread's wrong accesses wait for others of their line.
void batch_begin(void);
void batch_end(void);
// Sends a launch's finding, now or when the batch ends, and in order either way.
void batch_send(const struct launch *launch, struct finding *finding);
