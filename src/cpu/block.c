#include "cpu/block.h"

#include "cpu/frame.h"
#include "cpu/handlers.h"
#include "cpu/observe.h"

#include <stdlib.h>
#include <string.h>

// How often its warps may give way, on average, before the block does.
enum { PATIENCE = 4 };

struct block *block_create(struct grid *grid, struct worker *worker)
{
    struct block *block = alloc_aligned(sizeof *block + grid->warp_count * sizeof *block->warps);
    uint32_t thread_count = xyz_volume(grid->launch->block);
    block->grid = grid;
    block->shared = alloc_aligned(grid->shared_bytes);
    for (uint32_t index = 0; index < grid->warp_count; index++) {
        struct warp *warp = &block->warps[index];
        warp->banks[BANK_SCRATCH] = worker->scratch;
        warp->block = block;
        warp->worker = worker;
        warp->index = index;
        warp->threads = ALL_LANES >> (LANES - min_u64(thread_count - index * LANES, LANES));
        warp->kernel_frame = frame_create(worker, grid->code);
    }
    return block;
}

void block_destroy(struct block *block)
{
    for (uint32_t index = 0; index < block->grid->warp_count; index++)
        frame_destroy(block->warps[index].worker, block->warps[index].kernel_frame);
    free(block->observed.items);
    free(block->shared);
    free(block);
}

void block_start(struct block *block, uint64_t index)
{
    const struct grid *grid = block->grid;
    block->index = index;
    block->position = xyz_position(grid->launch->grid, index);
    block->live_warps = UINT32_MAX >> (MAX_WARPS - grid->warp_count);
    block->observed.count = block->observation_count = 0;
    if (block->used_barriers)
        memset(block->barriers, 0, sizeof block->barriers);
    block->used_barriers = 0;
    for (struct warp *warp = block->warps; warp < block->warps + grid->warp_count; warp++) {
        warp->live = warp->kernel_frame->lanes = warp->threads;
        warp->barrier = -1;
        warp->slice = TIME_SLICE;
        warp->group_count = 1;
        warp->groups[0] = (struct group){warp->kernel_frame, grid->code->entry, warp->threads, GROUP_READY};
        if (!block->has_run_prologue)
            lane_loops()->run_prologue(warp);
    }
    block->has_run_prologue = true;
}

void block_note_exit(struct warp *warp, lane_mask lanes)
{
    struct block *block = warp->block;
    warp->live &= ~lanes;
    if (warp->live) {
        collective_settle(warp);
        barrier_arrive_if_complete(warp);
        return;
    }
    block->live_warps &= ~(1U << warp->index);
    EACH_ACTIVE_LANE (id, block->used_barriers)
        barrier_settle(block, id);
}

static bool is_ready(const struct warp *warp)
{
    for (uint32_t i = 0; i < warp->group_count; i++)
        if (warp->groups[i].state == GROUP_READY)
            return true;
    return false;
}

static void observe_deadlock(struct block *block)
{
    EACH_ACTIVE_LANE (index, block->live_warps) {
        struct warp *warp = &block->warps[index];
        for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
            warp_enter(warp, group->frame);
            observe(warp, group->at->exit, group->lanes, CUDA_ERROR_LAUNCH_FAILED,
                    &(struct finding){.cause = CAUSE_BARRIER_INCOMPLETE});
        }
    }
}

void block_abandon(struct block *block)
{
    EACH_ACTIVE_LANE (index, block->live_warps) {
        struct warp *warp = &block->warps[index];
        for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++)
            for (struct frame *frame = group->frame, *caller; frame; frame = caller) {
                caller = frame->caller;
                frame_leave(warp->worker, frame, group->lanes);
            }
    }
    block->live_warps = 0;
}

bool block_run(struct block *block)
{
    void (*run)(struct warp *) = lane_loops()->run;
    block->impatience = 0;
    while (block->live_warps && !block->is_stopped) {
        unsigned ran = 0;
        EACH_ACTIVE_LANE (index, block->live_warps) {
            struct warp *warp = &block->warps[index];
            if (warp->barrier < 0 && is_ready(warp) && !block->is_stopped) {
                run(warp);
                ran++;
            }
        }
        if (!ran)
            observe_deadlock(block);
        else if (block->live_warps && !block->is_stopped && block->impatience >= PATIENCE * ran)
            return false;
    }
    block_abandon(block);
    return true;
}
