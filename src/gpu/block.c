#include "gpu/block.h"

#include "base/ranges.h"
#include "gpu/capture.h"

#include <stdlib.h>

enum { QUARANTINE_BYTES = 256 << 20, QUARANTINE_BLOCKS = 1024 };

static struct ranges blocks;
static uint64_t changes;

// Releasing a plain block waits for the device and releasing a pooled one does not, so they are kept apart.
static struct quarantine {
    struct block *oldest, *newest;
    uint64_t bytes, count;
} quarantines[2];

uint64_t block_time(void)
{
    return changes;
}

void block_remove(struct block *block)
{
    ranges_remove(&blocks, block->start);
    free(block);
    changes++;
}

struct block *block_at(device_address address)
{
    const struct range *range = ranges_find(&blocks, address);
    struct block *block = range ? range->value : NULL;
    return block && block->context->handle ? block : NULL;
}

void block_add(device_address start, uint64_t bytes, bool is_pooled)
{
    // What it overlaps was freed behind our back, by the end of its context or by a graph.
    for (size_t rank; (rank = ranges_rank(&blocks, start + bytes + PAD_BYTES - 1));) {
        const struct range *last = &blocks.sorted.items[rank - 1];
        if (last->start + last->bytes <= start)
            break;
        struct block *old = ranges_remove(&blocks, last->start);
        if (old->is_freed)
            old->start = 0;
        else
            free(old);
    }
    struct block *block = alloc_zeroed(1, sizeof *block);
    *block = (struct block){start, bytes, context_current(), is_pooled, .is_freed = false};
    if (block->context)
        ranges_add(&blocks, (struct range){start, bytes + PAD_BYTES, block});
    else
        free(block);
}

static void release_oldest(struct quarantine *quarantine)
{
    struct block *block = quarantine->oldest;
    quarantine->oldest = block->next_freed;
    quarantine->bytes -= block->bytes;
    quarantine->count--;
    if (block->start && block->context->handle && !hardware.cuCtxPushCurrent(block->context->handle)) {
        if (block->free_event) {
            hardware.cuEventSynchronize(block->free_event);
            hardware.cuEventDestroy(block->free_event);
        }
        hardware.cuMemFree(block->start);
        hardware.cuCtxPopCurrent(&(CUcontext){0});
    }
    block_remove(block);
}

static bool must_release(const struct quarantine *quarantine)
{
    if (quarantine->bytes <= QUARANTINE_BYTES && quarantine->count <= QUARANTINE_BLOCKS)
        return false;
    // The latest free is not waited for, so that it stays asynchronous.
    CUevent event = quarantine->oldest->free_event;
    return quarantine->count > 1 || !event || hardware.cuEventQuery(event) != CUDA_ERROR_NOT_READY;
}

void block_quarantine(struct block *block)
{
    struct quarantine *quarantine = &quarantines[block->is_pooled];
    *(quarantine->oldest ? &quarantine->newest->next_freed : &quarantine->oldest) = block;
    quarantine->newest = block;
    quarantine->bytes += block->bytes;
    quarantine->count++;
    block->is_freed = true;
    changes++;
    while (!capture_is_anywhere() && must_release(quarantine))
        release_oldest(quarantine);
}

bool block_release_all(void)
{
    bool has_released = false;
    CUstreamCaptureMode mode = hardware_relax();
    for (size_t i = 0; i < COUNT_OF(quarantines); i++)
        for (; quarantines[i].oldest; has_released = true)
            release_oldest(&quarantines[i]);
    hardware_restore(mode);
    return has_released;
}
