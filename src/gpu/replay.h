// Runs graphs: refreshes what their kernels check against, and counts their launches.
#pragma once

#include "gpu/hardware.h"

extern const struct override replay_overrides[];
