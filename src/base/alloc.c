#include "base/alloc.h"

#include "base/number.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE_BYTES = 64 };

static void *required(void *memory)
{
    if (!memory) {
        fputs("cuwhy: out of host memory\n", stderr);
        abort();
    }
    return memory;
}

void *alloc_zeroed(size_t count, size_t item_bytes)
{
    return required(calloc(count ? count : 1, item_bytes ? item_bytes : 1));
}

void *alloc_resize(void *items, size_t count, size_t item_bytes)
{
    return required(reallocarray(items, count ? count : 1, item_bytes));
}

void *alloc_aligned(size_t bytes)
{
    bytes = round_up(bytes ? bytes : 1, CACHE_LINE_BYTES);
    return memset(required(aligned_alloc(CACHE_LINE_BYTES, bytes)), 0, bytes);
}

char *alloc_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return required(length < 0 ? NULL : text);
}
