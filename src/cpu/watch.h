// Tells a block that waits from one that works. A watched turn makes progress if it changes memory, ends a
// thread, or brings the two sides of some comparison closer than it has seen them: a loop counter or a
// timeout.
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "cpu/code.h"

enum { POLL_CALL_DEPTH = 16 };

// What a warp last polled.
struct poll {
    const struct op *op;
    struct ptx_place calls[POLL_CALL_DEPTH];
    size_t call_count;
    lane_mask lanes;
    device_address address;
};

struct watch {
    bool is_on;
    bool has_polled, has_polled_host;
    bool is_restless;   // its registers change, so it may yet do something that no comparison foretold
    struct poll *polls; // by warp
    struct map latest_gaps, seen_gaps;
};

struct block;

void watch_begin(struct block *block);
// Returns whether the turn made no progress.
bool watch_end(struct block *block);
void watch_reset(struct block *block);
// Stops watching, since the answer is known.
void watch_note_progress(struct block *block);
// Before an op runs.
void watch_step(struct warp *warp, const struct op *op, lane_mask mask);
