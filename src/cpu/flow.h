// Cuts a function into the engine's basic blocks, and orders them.
#pragma once

#include "ptx/ir.h"

struct flow_block {
    uint32_t first, end; // instructions
    uint32_t rank;
};

struct flow {
    VECTOR(struct flow_block) blocks; // the last is empty: running off the end returns
    uint32_t *block_of;               // by instruction
};

struct flow flow_create(const struct ptx_function *function);
void flow_destroy(struct flow *flow);
// Whether lanes may part, wait or leave at the instruction.
bool flow_ends_block(const struct ptx_function *function, uint32_t at);
