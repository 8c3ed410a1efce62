// Explains threads that wait in the wrong place, or for ever.
#pragma once

#include "cpu/state.h"

// These warps are about to leave __syncthreads together: checks that it is the same one for all.
void waits_check_barrier(struct block *block, uint32_t warps);
// No thread of the block can run.
void waits_observe_blocked(struct block *block);
// These blocks, in index order, spin, and nothing will change what they poll.
void waits_observe_spinning(struct block *const *blocks, size_t count, uint64_t unstarted);
