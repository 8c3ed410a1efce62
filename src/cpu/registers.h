// Decides where each register lives, and which instructions need not run in their place.
#pragma once

#include "cpu/code.h"
#include "cpu/flow.h"

// The first scratch slots hold operands that the decoder makes up, and results that nobody wants.
enum { TEMPORARY_SLOTS = 4, SINK_SLOT = TEMPORARY_SLOTS * 2 * SLOT_BYTES | BANK_SCRATCH };

enum placement {
    IN_PLACE,
    HOISTED, // runs once for each warp, in the kernel's prologue
    ELIDED,  // a copy whose users read its source instead
};

struct register_plan {
    slot *slots;                          // by register
    const struct ptx_operand **constants; // by register: the literal that it always holds, or NULL
    bool *is_read;                        // by register
    enum placement *placements;           // by instruction
    uint32_t frame_bytes;
};

struct register_plan registers_plan(const struct ptx_function *function, const struct flow *flow);
void registers_release(struct register_plan *plan);
// Whether the instruction only copies its source: most `cvta`s do, since all spaces but one are generic.
bool registers_is_copy(const struct ptx_instruction *instruction);
