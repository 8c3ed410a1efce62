// Names the object at an address, for evidence.
#pragma once

#include "cpu/state.h"

// An object that the ledger does not have. Its kind is OBJECT_NONE for any other.
struct own_object {
    enum object_kind kind;
    device_address start;
    uint64_t bytes;
    const char *name;
    const struct heap_block *heap_block;
    bool is_mapped; // whether hardware would have let the access through
};

// The object whose cell holds `near`, and how an access to `address` stands to it.
struct own_object objects_find(const struct warp *warp, device_address near, device_address address);
void objects_describe(const struct own_object *object, struct object_facts *facts);
// For an access that was in bounds: describes its object, from the ledger if need be, and its pointer.
void objects_describe_reached(const struct own_object *object, const struct op *op, device_address address,
                              struct finding *finding);

static inline bool is_within(device_address address, device_address start, uint64_t bytes,
                             uint64_t margin_bytes)
{
    return range_holds(start - margin_bytes, bytes + 2 * margin_bytes, address, 1);
}
