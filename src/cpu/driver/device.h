// The CPU device: an unchecked CUDA driver over the engine.
#pragma once

#include "device/device.h"

// A process has one. Without `reports` it only stands in for hardware, under the GPU device: it sends no
// findings and counts no launches.
const struct device *cpu_device_create(const struct gpu_model *model, bool reports);
