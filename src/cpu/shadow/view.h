// A sparse vector clock: for each block, warp or thread, the time before which its accesses are known.
// It is a persistent radix tree, so a hand-off costs what it adds and not what it passes on. NULL is empty.
#pragma once

#include <stdint.h>

struct view;

// How many levels keys below `key_count` need. Views that meet must have the same.
unsigned view_levels(uint64_t key_count);
uint32_t view_time(const struct view *view, unsigned levels, uint64_t key);

struct view *view_share(struct view *view);
// Lets go of `*view`, and empties it.
void view_drop(struct view **view, unsigned levels);
void view_raise(struct view **view, unsigned levels, uint64_t key, uint32_t time);
void view_join(struct view **view, unsigned levels, struct view *other);
