// From an instruction to the source lines that it came from.
#pragma once

#include "finding/finding.h"
#include "ptx/ir.h"

struct ptx_place {
    const struct ptx_function *function;
    uint32_t instruction;
};

// Appends the place's line, then the line of each call that was inlined around it.
void ptx_source_append(struct ptx_place place, struct device_stack *stack);
