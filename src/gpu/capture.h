// Knows when streams are being captured, since waiting for the device would then invalidate the capture.
#pragma once

#include "gpu/hardware.h"

#include <stdbool.h>

extern const struct override capture_overrides[];

bool capture_is_anywhere(void);
bool capture_has(CUstream stream);
