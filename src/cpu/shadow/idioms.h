// Idioms that break the letter of the rules, that hardware honours, and that careful code is built on. Each
// is recognised by what it does, and as narrowly as will serve.
#pragma once

#include "cpu/shadow/race.h"

struct block_idioms {
    bool has_loaded_flag;
    uint32_t signalled_time;  // the barrier that came before its latest store to a flag
    uint32_t converged_warps; // since their last access to shared memory
    uint32_t convergence_times[MAX_WARPS];
    uint32_t contested_count;
    struct contested_slot {
        const uint8_t *host;
        struct race race;
    } contested[MAX_WARPS];
};

struct basic_block;

void idioms_reset(struct block *block);
// Before the race check sees an access.
void idioms_touch(struct warp *warp, const struct touch *touch);
// These lanes have met at a shuffle or a vote.
void idioms_converge(struct warp *warp, lane_mask members);
// Whether the race is harmless, or will be reported later if it turns out not to be.
bool idioms_excuse_race(struct warp *warp, const struct race *race, const uint8_t *host);
// Whether a plain store to global memory that changes nothing may be ignored.
bool idioms_excuse_silent_store(const struct warp *warp);
// Whether a value that was read from local memory may be used there, undefined as it is.
bool idioms_excuse_local(struct ptx_place read, struct ptx_place use);
// Before the branch that ends `at` is checked for an undefined condition.
void idioms_excuse_read_ahead(struct warp *warp, const struct basic_block *at, lane_mask lanes);
