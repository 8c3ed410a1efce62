// The asynchronous copies of a block that nobody has waited for yet.
#include "cpu/shadow/race.h"
#include "cpu/state.h"

void copies_issue(struct warp *warp, unsigned lane, uint8_t *host, uint32_t bytes, device_address mbarrier)
{
    struct copy_in_flight copy = {host, bytes, warp->index * LANES + lane, .mbarrier = mbarrier,
                                  .is_bulk = mbarrier != 0};
    VECTOR_PUSH(&warp->block->races.copies, copy);
}

static bool is_issued_by(const struct copy_in_flight *copy, const struct warp *warp, lane_mask mask)
{
    return !copy->is_bulk && copy->thread / LANES == warp->index && (mask >> copy->thread % LANES & 1);
}

void copies_commit(struct warp *warp, lane_mask mask)
{
    for (size_t i = 0; i < warp->block->races.copies.count; i++)
        warp->block->races.copies.items[i].age +=
            is_issued_by(&warp->block->races.copies.items[i], warp, mask);
}

void copies_bind(struct warp *warp, unsigned lane, device_address mbarrier)
{
    for (size_t i = 0; i < warp->block->races.copies.count; i++) {
        struct copy_in_flight *copy = &warp->block->races.copies.items[i];
        if (is_issued_by(copy, warp, 1U << lane) && !copy->mbarrier)
            copy->mbarrier = mbarrier;
    }
}

void copies_wait(struct warp *warp, lane_mask mask, uint32_t groups_left)
{
    struct block_races *races = &warp->block->races;
    size_t kept = 0;
    for (size_t i = 0; i < races->copies.count; i++)
        if (is_issued_by(&races->copies.items[i], warp, mask) && races->copies.items[i].age > groups_left)
            race_land(warp->block, &races->copies.items[i]);
        else
            races->copies.items[kept++] = races->copies.items[i];
    races->copies.count = kept;
}

void copies_land(struct block *block, device_address mbarrier, uint64_t location)
{
    static const struct ptx_form arrival = {.opcode = OP_MBARRIER};
    struct block_races *races = &block->races;
    size_t kept = 0;
    for (size_t i = 0; i < races->copies.count; i++) {
        const struct copy_in_flight *copy = &races->copies.items[i];
        if (copy->mbarrier == mbarrier) {
            race_land(block, copy);
            causality_release(&block->warps[copy->thread / LANES], &arrival, copy->thread % LANES, location);
        } else {
            races->copies.items[kept++] = *copy;
        }
    }
    races->copies.count = kept;
}
