// Judges an access to local or shared memory by the variables that the thread's frames list.
#pragma once

#include "gpu/instrument/support/objects.cuh"

constexpr uint64_t LOCAL_REACH_BYTES = 1 << 19, STRAY_BYTES = 4096;

// Returns bounds that hold the access: a variable, or a gap between them. With none, `guilty` is the variable
// that it has left.
OUTLINED bounds judge_in_frames(uint64_t frame, uint64_t pointer, uint64_t address, uint32_t bytes,
                                bool is_strict, const frame_entry **guilty)
{
    const frame_entry *root = nullptr, *target = nullptr;
    bounds gap = {address - LOCAL_REACH_BYTES, address + LOCAL_REACH_BYTES};
#pragma unroll 1
    for (; frame > UNKNOWN_FRAME && !(root && target); frame = ((const frame_head *)frame)->caller) {
        const frame_entry *entry = (const frame_entry *)(frame + sizeof(frame_head));
#pragma unroll 1
        do {
            root = pointer - entry->start < entry->bytes ? entry : root;
            target = holds(entry->start, entry->bytes, address, bytes) ? entry : target;
            if (entry->start > address)
                gap.high = min(gap.high, entry->start - 1);
            else
                gap.low = max(gap.low, min(address, entry->start + entry->bytes));
        } while (!(entry++->tag & FRAME_LAST));
    }
    // Variables touch, so a pointer to the end of one, or biased out of it, seems to be in its neighbour.
    if (target && (!root || !is_strict || root->start == target->start || target->tag & FRAME_BIASED ||
                   pointer == target->start + target->bytes))
        return {target->start, target->start + target->bytes - 1};
    if (!root || (!is_strict && (frame == UNKNOWN_FRAME ||
                                 address - root->start + STRAY_BYTES >= root->bytes + 2 * STRAY_BYTES)))
        return gap;
    // The variable before it may be missing from the list only if some frames are.
    if (frame == UNKNOWN_FRAME && address < root->start)
        return gap;
    *guilty = root;
    return {};
}
