// Block barriers. A warp arrives once all its live lanes have; threads that have exited count as arrived.
#include "cpu/block.h"
#include "cpu/handlers.h"
#include "cpu/waits.h"

static void release(struct warp *warp, const struct barrier *barrier)
{
    warp->barrier = -1;
    for (struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        const struct op *op = group->at->exit;
        if (op->out_count) {
            uint64_t result = ptx_has(op->form, MOD_POPC)
                                  ? barrier->true_count
                                  : predicate_bits(ptx_has(op->form, MOD_AND) ? !barrier->false_count
                                                                              : barrier->true_count);
            warp_enter(warp, group->frame);
            EACH_ACTIVE_LANE (lane, group->lanes)
                lane_set(warp, op->d, lane, result);
        }
        group->at = group->at->next;
        group->state = GROUP_READY;
    }
}

void barrier_settle(struct block *block, unsigned id)
{
    struct barrier *barrier = &block->barriers[id];
    unsigned exited_warps = block->grid->warp_count - __builtin_popcount(block->live_warps);
    bool has_everyone = !(block->live_warps & ~barrier->waiting_warps);
    bool is_complete = barrier->expected_warps
                           ? barrier->arrivals + (has_everyone ? exited_warps : 0) >= barrier->expected_warps
                           : has_everyone;
    if (!barrier->arrivals || !is_complete)
        return;
    if (block->grid->checks_sync && !id && !barrier->expected_warps && barrier->waiting_warps)
        waits_check_barrier(block, barrier->waiting_warps);
    if (block->grid->tracks_races && causality_depart(block, barrier))
        race_note_whole_barrier(block);
    EACH_ACTIVE_LANE (index, barrier->waiting_warps)
        release(&block->warps[index], barrier);
    *barrier = (struct barrier){0};
}

void barrier_arrive_if_complete(struct warp *warp)
{
    if (warp->barrier >= 0 || !warp->group_count)
        return;
    uint32_t id = warp->offered.selector[first_lane(warp->live)];
    for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        if (group->state != GROUP_AT_BARRIER || warp->offered.selector[first_lane(group->lanes)] != id)
            return;
    const struct op *op = warp->groups[0].at->exit;
    struct barrier *barrier = &warp->block->barriers[id];
    warp->block->used_barriers |= 1U << id;
    barrier->arrivals++;
    barrier->expected_warps = warp->offered.clamp[first_lane(warp->live)] / LANES;
    EACH_ACTIVE_LANE (lane, op->out_count ? warp->live : 0) {
        barrier->true_count += warp->offered.value[lane] != 0;
        barrier->false_count += warp->offered.value[lane] == 0;
    }
    if (warp->block->grid->tracks_races)
        causality_arrive(warp, barrier);
    if (ptx_has(op->form, MOD_ARRIVE)) {
        release(warp, barrier);
    } else {
        warp->barrier = id;
        barrier->waiting_warps |= 1U << warp->index;
    }
    barrier_settle(warp->block, id);
}

void step_barrier(struct warp *warp, const struct op *op, lane_mask mask)
{
    unsigned first = first_lane(mask);
    bool has_count = op->in_count - op->out_count > 1;
    warp->offered.selector[first] = lane_get(warp, op->a, first) % BARRIERS;
    warp->offered.clamp[first] = has_count ? lane_get(warp, op->b, first) : 0;
    EACH_ACTIVE_LANE (lane, op->out_count ? mask : 0)
        warp->offered.value[lane] = lane_get(warp, op->in[op->in_count - 1], lane);
    warp_park(warp, (struct group){warp->frame, warp->at, mask, GROUP_AT_BARRIER});
    barrier_arrive_if_complete(warp);
}
