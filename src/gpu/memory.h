// The calls that allocate and free, and those that would give away the padding or the quarantine.
#pragma once

#include "gpu/hardware.h"

extern const struct override memory_overrides[];
