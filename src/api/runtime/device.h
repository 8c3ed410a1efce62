// The runtime's view of devices.
#pragma once

#include "api/runtime/call.h"

// Explains an ordinal that no device has.
runtime_status device_check_ordinal(int ordinal);

// From cuda_profiler_api.h, which not every toolkit has.
int cudaProfilerStart(void);
int cudaProfilerStop(void);
