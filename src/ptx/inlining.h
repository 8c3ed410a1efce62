// A -G build says what was inlined where only in its DWARF, which PTX spells out as data directives.
#pragma once

#include "ptx/source.h"

struct inlined_call {
    const char *function; // the callee, or NULL
    const char *file;     // of the call
    uint32_t line, column;
};

// The inlined calls that the place is inside, outermost first. Returns how many.
size_t inlining_find(struct ptx_place place, struct inlined_call *calls, size_t capacity);
void inlining_destroy(struct ptx_inlining *inlining);
