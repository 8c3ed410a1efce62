// Finds the object at an address, in the host's table or in the device heap.
#pragma once

#include "gpu/instrument/support/evidence.cuh"

struct object {
    uint64_t start, bytes;
    uint32_t traits, allocated_site, freed_site;
};

// The last entry that starts at or below the address.
template <typename Entry> INLINED Entry *search(Entry *entries, uint32_t count, uint64_t address)
{
#pragma unroll 1
    while (count > 1) {
        uint32_t half = count / 2;
        entries += entries[half].start <= address ? half : 0;
        count -= half;
    }
    return entries;
}

// The object that holds the address, or whose padding does.
OUTLINED bool find_in_table(uint64_t address, object *found)
{
    volatile table_head &head = __cuwhy_control->head;
    uint64_t version;
    uint32_t ticket;
    do {
        version = head.version;
        const volatile table *objects = head.table;
        auto *entry = search((const volatile table_entry *)(objects + 1), objects->count, address);
        *found = {entry->start, entry->bytes, entry->traits};
        ticket = entry->free_ticket;
        __threadfence();
    } while (version != head.version);
    if (ticket && fresh(__cuwhy_control->free_marks[ticket % FREE_MARK_COUNT]) == ticket)
        found->traits |= ENTRY_FREED;
    return address - found->start < found->bytes + (found->traits & ENTRY_PADDED ? PAD_BYTES : 0);
}

INLINED volatile heap_entry &heap_entry_at(uint64_t address)
{
    const heap_head &heap = __cuwhy_control->heap;
    return heap.entries[address / HEAP_GRANULE_BYTES & heap.mask];
}

// A block's padding is one granule long, so it reaches into a granule that describes another block or none.
OUTLINED bool find_in_heap(uint64_t address, object *found)
{
#pragma unroll 1
    for (unsigned back = 0; __cuwhy_control->heap.entries && back <= 1; back++) {
        volatile heap_entry &entry = heap_entry_at(address - back * HEAP_GRANULE_BYTES);
        uint64_t start = entry.start;
        __threadfence();
        *found = {start, entry.bytes, ENTRY_PADDED | ENTRY_EXACT, entry.allocated_site, entry.freed_site};
        found->traits |= found->freed_site ? ENTRY_FREED : 0;
        __threadfence();
        if (start && entry.start == start && address - start < found->bytes + HEAP_GRANULE_BYTES)
            return true;
    }
    return false;
}

INLINED bool find(uint64_t address, object *found)
{
    return find_in_table(address, found) || find_in_heap(address, found);
}

INLINED void blame(sighting *seen, const object *guilty, uint32_t verdict)
{
    seen->verdict = verdict;
    seen->object_start = guilty->start;
    seen->object_bytes = guilty->bytes;
    seen->allocated_site = guilty->allocated_site;
    seen->freed_site = guilty->freed_site;
}
