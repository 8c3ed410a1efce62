// Kernel launches as records of work.
#pragma once

#include "cpu/driver/work.h"

// The device's `launch`: for a launch that has passed its checks. Takes the lock.
CUresult launch_submit(CUfunction function, const struct launch *launch, CUstream stream,
                       const CUlaunchAttribute *attributes, unsigned attribute_count);
// Describes and checks a launch. Its parameters last until the next one is described.
CUresult launch_from_node(const CUDA_KERNEL_NODE_PARAMS *node, struct work *work);
CUresult launch_run(const struct work *work, struct context *context);
