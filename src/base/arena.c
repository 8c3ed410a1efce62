#include "base/arena.h"

#include "base/alloc.h"
#include "base/number.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CHUNK_BYTES = 4 << 10, LARGEST_CHUNK_BYTES = 1 << 20 };

struct arena_chunk {
    struct arena_chunk *older;
    alignas(max_align_t) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t bytes)
{
    bytes = round_up(bytes, alignof(max_align_t));
    if (!arena->newest || bytes > arena->capacity_bytes - arena->used_bytes) {
        size_t usual = min_u64(2 * arena->capacity_bytes + FIRST_CHUNK_BYTES, LARGEST_CHUNK_BYTES);
        size_t capacity = max_u64(bytes, usual);
        struct arena_chunk *chunk = alloc_zeroed(1, sizeof *chunk + capacity);
        chunk->older = arena->newest;
        *arena = (struct arena){.newest = chunk, .capacity_bytes = capacity};
    }
    arena->used_bytes += bytes;
    return arena->newest->bytes + arena->used_bytes - bytes;
}

void *arena_copy(struct arena *arena, const void *data, size_t bytes)
{
    return bytes ? memcpy(arena_alloc(arena, bytes), data, bytes) : NULL;
}

char *arena_string(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t bytes = vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = arena_alloc(arena, bytes);
    vsnprintf(text, bytes, format, arguments);
    return text;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_release(struct arena *arena)
{
    for (struct arena_chunk *chunk = arena->newest, *older; chunk; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
    *arena = (struct arena){0};
}
