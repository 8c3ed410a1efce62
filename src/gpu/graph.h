// Gives a graph's kernel nodes their twins, and checks their bounds anew at each replay.
#pragma once

#include "gpu/hardware.h"

extern const struct override graph_overrides[];
