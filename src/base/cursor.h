// Bounds-checked reading of binary input. A read past the end gives zero and sets `failed`, which stays
// set, so a parser checks once after a group of reads.
#pragma once

#include "base/number.h"

struct cursor {
    const uint8_t *data;
    size_t bytes, position;
    bool failed;
};

struct cursor cursor_over(const void *data, size_t bytes);
// A cursor over part of another's data; it has failed if that part does not exist.
struct cursor cursor_slice(const struct cursor *whole, uint64_t offset, uint64_t bytes);
bool cursor_has_more(const struct cursor *cursor);
void cursor_seek(struct cursor *cursor, uint64_t position);
// The next `bytes` bytes, or NULL.
const void *cursor_take(struct cursor *cursor, uint64_t bytes);
// Copies the next `bytes` bytes, or zeroes.
void cursor_read(struct cursor *cursor, void *into, size_t bytes);
// A little-endian integer of up to 8 bytes.
uint64_t cursor_unsigned(struct cursor *cursor, size_t bytes);
uint64_t cursor_uleb128(struct cursor *cursor);
// A NUL-terminated string, or "".
const char *cursor_string(struct cursor *cursor);
