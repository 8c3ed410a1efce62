// The cards that the CPU device can stand in for, and the limits that launches are judged against.
#pragma once

#include "base/number.h"

struct gpu_model {
    const char *name, *product_name;
    unsigned sm; // 90 for compute capability 9.0
    uint64_t memory_bytes;
    unsigned multiprocessors;
    struct xyz max_grid, max_block;
    unsigned max_block_threads;
    unsigned default_block_shared_bytes, max_block_shared_bytes, reserved_block_shared_bytes;
    // Per multiprocessor.
    unsigned max_threads, max_blocks, registers, shared_bytes;
};

// NULL for an unknown name.
const struct gpu_model *model_named(const char *name);
// The models in turn, then NULL.
const struct gpu_model *model_at(size_t index);
