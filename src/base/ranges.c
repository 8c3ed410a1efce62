#include "base/ranges.h"

#include <string.h>

size_t ranges_rank(const struct ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->sorted.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ranges->sorted.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    return ranges_nearest(ranges, address, 0);
}

const struct range *ranges_nearest(const struct ranges *ranges, uint64_t address, uint64_t reach_bytes)
{
    size_t rank = ranges_rank(ranges, address);
    const struct range *below = rank ? &ranges->sorted.items[rank - 1] : NULL;
    const struct range *above = rank < ranges->sorted.count ? &ranges->sorted.items[rank] : NULL;
    if (below && address - below->start < below->bytes)
        return below;
    uint64_t past = below ? address - below->start - below->bytes + 1 : UINT64_MAX;
    uint64_t before = above ? above->start - address : UINT64_MAX;
    if (min_u64(past, before) > reach_bytes)
        return NULL;
    return past <= before ? below : above;
}

void ranges_add(struct ranges *ranges, struct range range)
{
    size_t rank = ranges_rank(ranges, range.start);
    VECTOR_PUSH(&ranges->sorted, range);
    struct range *slot = &ranges->sorted.items[rank];
    memmove(slot + 1, slot, (ranges->sorted.count - 1 - rank) * sizeof *slot);
    *slot = range;
}

void *ranges_remove(struct ranges *ranges, uint64_t start)
{
    size_t rank = ranges_rank(ranges, start);
    if (!rank || ranges->sorted.items[rank - 1].start != start)
        return NULL;
    struct range *slot = &ranges->sorted.items[rank - 1];
    void *value = slot->value;
    memmove(slot, slot + 1, (ranges->sorted.count-- - rank) * sizeof *slot);
    return value;
}
