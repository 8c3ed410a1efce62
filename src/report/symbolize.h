// From an address in an ELF file to functions and source lines.
#pragma once

#include "report/place.h"

enum { MAX_INLINED_FRAMES = 64 };

// Gives at least one frame, innermost first. Without `wants_lines` only the symbol table is read.
size_t symbolize_address(struct symbolizer *symbolizer, struct arena *arena, struct host_frame address,
                         bool wants_lines, struct frame frames[MAX_INLINED_FRAMES]);
void symbolize_release(struct symbolizer *symbolizer);
