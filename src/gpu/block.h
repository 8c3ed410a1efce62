// The program's allocations as the driver sees them: each is followed by padding, and a freed one waits in a
// quarantine before its memory is reused. Callers hold the lock.
#pragma once

#include "gpu/context.h"

struct block {
    device_address start;
    uint64_t bytes; // without the padding
    struct context *context;
    bool is_pooled, is_freed;
    // For a stream-ordered free: what its stream writes to control.free_marks, and then records.
    uint32_t free_ticket;
    CUevent free_event;
    struct block *next_freed;
};

// Counts the changes that the ledger does not see.
uint64_t block_time(void);
void block_add(device_address start, uint64_t bytes, bool is_pooled);
// The block that holds the address, padding included, or NULL.
struct block *block_at(device_address address);
// Forgets a block that the driver has freed.
void block_remove(struct block *block);

// Takes over a block that the program has freed. May release older ones, and this one too.
void block_quarantine(struct block *block);
// Gives everything in quarantine back to the driver. Returns whether there was anything.
bool block_release_all(void);
