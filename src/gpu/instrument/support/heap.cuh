// Stands in front of malloc and free: pads each block, describes it, and delays its reuse.
#pragma once

#include "gpu/instrument/support/objects.cuh"

// A reader sees either a whole entry or none.
OUTLINED void describe_block(uint64_t start, uint32_t bytes, uint32_t allocated_site, uint32_t freed_site)
{
#pragma unroll 1
    for (uint64_t at = start - start % HEAP_GRANULE_BYTES; at < start + max(bytes, 1U);
         at += HEAP_GRANULE_BYTES) {
        volatile heap_entry &entry = heap_entry_at(at);
        entry.start = 0;
        __threadfence();
        if (allocated_site) {
            entry.bytes = bytes;
            entry.allocated_site = allocated_site;
            entry.freed_site = freed_site;
            __threadfence();
            entry.start = start;
        }
    }
    __threadfence();
}

// Puts a block, or nothing, in one place of the quarantine, and frees what was there.
OUTLINED void quarantine(uint32_t index, uint64_t block)
{
    uint64_t oldest = atomicExch(atomic(__cuwhy_control->heap_quarantine[index]), block);
    if (!oldest)
        return;
    describe_block(oldest, heap_entry_at(oldest).bytes, 0, 0);
    free((void *)oldest);
}

ENTRY void *__cuwhy_malloc(uint64_t bytes, uint32_t site, uint64_t)
{
    const heap_head &heap = __cuwhy_control->heap;
    if (!heap.entries || !bytes || bytes > heap.mask * HEAP_GRANULE_BYTES)
        return malloc(bytes);
    void *block = malloc(bytes + HEAP_GRANULE_BYTES);
#pragma unroll 1
    for (uint32_t i = 0; !block && i < HEAP_QUARANTINE_COUNT; i++)
        quarantine(i, 0);
    block = block ? block : malloc(bytes + HEAP_GRANULE_BYTES);
    if (block)
        describe_block((uint64_t)block, bytes, site, 0);
    return block;
}

ENTRY void __cuwhy_free(void *block, uint32_t site, uint64_t trail)
{
    if (!block)
        return;
    sighting seen = sighting_at(site, trail, (uint64_t)block, VERDICT_FREE_UNKNOWN);
    object found;
    if (find_in_heap(seen.address, &found)) {
        if (found.start != seen.address) {
            blame(&seen, &found, VERDICT_FREE_INTERIOR);
        } else if ((found.freed_site =
                        atomicCAS((uint32_t *)&heap_entry_at(found.start).freed_site, 0, site))) {
            blame(&seen, &found, VERDICT_FREE_TWICE);
        } else {
            describe_block(found.start, found.bytes, found.allocated_site, site);
            quarantine(atomicAdd(&__cuwhy_control->heap_frees, 1) % HEAP_QUARANTINE_COUNT, found.start);
            return;
        }
    } else if (__isGlobal(block) && !find_in_table(seen.address, &found)) {
        free(block); // unchecked code may have allocated it
        return;
    }
    report(&seen);
}
