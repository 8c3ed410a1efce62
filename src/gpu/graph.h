// Gives a graph's kernel nodes their twins.
#pragma once

#include "gpu/hardware.h"

extern const struct override graph_overrides[];
