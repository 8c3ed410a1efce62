// Heap allocation that ends the process when memory runs out, so that callers need no failure path.
#pragma once

#include <stddef.h>

void *alloc_zeroed(size_t count, size_t item_bytes) __attribute__((returns_nonnull));
void *alloc_resize(void *items, size_t count, size_t item_bytes) __attribute__((returns_nonnull));
// Zeroed, and aligned to a cache line. Release it with free().
void *alloc_aligned(size_t bytes) __attribute__((returns_nonnull));
char *alloc_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
