#include "base/cursor.h"

#include <string.h>

struct cursor cursor_over(const void *data, size_t bytes)
{
    return (struct cursor){.data = data, .bytes = bytes};
}

struct cursor cursor_slice(const struct cursor *whole, uint64_t offset, uint64_t bytes)
{
    if (whole->failed || !range_holds(0, whole->bytes, offset, bytes))
        return (struct cursor){.failed = true};
    return cursor_over(whole->data + offset, bytes);
}

bool cursor_has_more(const struct cursor *cursor)
{
    return !cursor->failed && cursor->position < cursor->bytes;
}

void cursor_seek(struct cursor *cursor, uint64_t position)
{
    if (position > cursor->bytes)
        cursor->failed = true;
    else
        cursor->position = position;
}

const void *cursor_take(struct cursor *cursor, uint64_t bytes)
{
    cursor->failed |= bytes > cursor->bytes - cursor->position;
    if (cursor->failed)
        return NULL;
    cursor->position += bytes;
    return cursor->data + cursor->position - bytes;
}

void cursor_read(struct cursor *cursor, void *into, size_t bytes)
{
    const void *data = cursor_take(cursor, bytes);
    if (data)
        memcpy(into, data, bytes);
    else
        memset(into, 0, bytes);
}

uint64_t cursor_unsigned(struct cursor *cursor, size_t bytes)
{
    uint64_t value = 0;
    cursor_read(cursor, &value, bytes);
    return value;
}

uint64_t cursor_uleb128(struct cursor *cursor)
{
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; shift < 64 && (byte & 0x80); shift += 7) {
        byte = cursor_unsigned(cursor, 1);
        value |= (byte & 0x7f) << shift;
    }
    return value;
}

const char *cursor_string(struct cursor *cursor)
{
    size_t left = cursor_has_more(cursor) ? cursor->bytes - cursor->position : 0;
    size_t length = left ? strnlen((const char *)cursor->data + cursor->position, left) : 0;
    const char *text = cursor_take(cursor, length + 1);
    return text ? text : "";
}
