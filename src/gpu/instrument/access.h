// The memory that an instruction touches.
#pragma once

#include "finding/finding.h"
#include "ptx/ir.h"

// `bytes`, plus `count` times `bytes_per_count`, at `base` + `offset`.
struct access {
    enum access_kind kind;
    enum ptx_space space;
    const struct ptx_operand *base;
    int64_t offset;
    uint32_t bytes, align_bytes;
    const struct ptx_operand *count; // a 32-bit register, or NULL
    uint32_t bytes_per_count;
    const struct ptx_operand *unless; // a predicate that cancels the access, or NULL
};

struct accesses {
    struct access items[3];
    unsigned count;
    unsigned lanes;  // unless 0, only this many of a warp take part
    bool is_unknown; // it follows a pointer in a way that cannot be checked
    bool is_plain;   // one access of a fixed size, by one thread
    bool must_run;   // other threads wait for it, so even a wrong one is not skipped
};

struct accesses accesses_of(const struct ptx_function *function, const struct ptx_instruction *instruction);
