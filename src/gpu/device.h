// The GPU device: NVIDIA's driver, running instrumented copies of the program's kernels.
#pragma once

#include "device/device.h"

// `hardware_entry` gives the underlying driver's function for a symbol, or NULL.
const struct device *gpu_device_create(void *(*hardware_entry)(const char *symbol));
