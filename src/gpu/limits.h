// Gives checked code the larger stack and device heap that it needs, without the program seeing.
#pragma once

#include "gpu/context.h"
#include "gpu/instrument/instrument.h"

extern const struct override limits_overrides[];

// Before a launch of that code. The caller holds the lock.
void limits_reserve(struct context *context, const struct instrumented *code);
