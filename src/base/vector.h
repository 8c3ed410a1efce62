// A growable array. A zeroed one is empty; free() its items to release it.
#pragma once

#include "base/alloc.h"

#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

// Evaluates `vector` more than once. The item must not point into the vector.
#define VECTOR_PUSH(vector, ...)                                                                  \
    do {                                                                                          \
        (vector)->items = vector_with_room((vector)->items, (vector)->count, &(vector)->capacity, \
                                           sizeof *(vector)->items);                              \
        (vector)->items[(vector)->count] = (__VA_ARGS__);                                         \
        (vector)->count++;                                                                        \
    } while (0)

static inline void *vector_with_room(void *items, size_t count, size_t *capacity, size_t item_bytes)
{
    if (items && count < *capacity)
        return items;
    *capacity = 2 * count + 8;
    return alloc_resize(items, *capacity, item_bytes);
}
