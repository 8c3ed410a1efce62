// Memory for things that die together. A zeroed struct is an empty arena.
#pragma once

#include <stdarg.h>
#include <stddef.h>

struct arena {
    struct arena_chunk *newest;
    size_t used_bytes, capacity_bytes;
};

// Zeroed, and aligned for any type.
void *arena_alloc(struct arena *arena, size_t bytes) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t bytes);
char *arena_string(struct arena *arena, const char *text, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void arena_release(struct arena *arena);
