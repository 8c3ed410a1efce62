// Defines each symbol that no handwritten entry point does. It must not see cuda.h, which renames them.
#include "api/driver/symbols.h"

#include "base/number.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAME_BYTES = 80, MAX_VERSION_SUFFIX = 9 };

#define X(name, route, streams, events) void name(void);
#include "generated/driver_symbols.inc"
#undef X

// A stub leaves its caller's arguments where they are, and passes its own symbol to forward_call as the third
// floating-point argument, which no driver function has.
#define STUB_HANDWRITTEN(name) ""
#define STUB_FORWARDED(name)                                                                              \
    ".globl " name "\n.type " name ", @function\n" name ":\n.cfi_startproc\nendbr64\n"                    \
    "movl $symbol, %eax\ncvtsi2sd %eax, %xmm2\njmp forward_call\n.cfi_endproc\n.size " name ", . - " name \
    "\n"
#define X(name, route, streams, events) STUB_##route(#name) ".set symbol, symbol + 1\n"
__asm__(".pushsection .text\n.set symbol, 0\n"
#include "generated/driver_symbols.inc"
        ".popsection\n");
#undef X

enum { FORWARDED, HANDWRITTEN };

const struct symbol_facts symbols[SYMBOL_COUNT] = {
#define X(name, route, streams, events) {#name, name, route, streams, events},
#include "generated/driver_symbols.inc"
#undef X
};

// The CUDA version that brought each form of each function.
static const struct {
    char name[MAX_NAME_BYTES];
    int cuda_version;
} forms[] = {
#define X(name, cuda_version) {#name, cuda_version},
#include "generated/driver_versions.inc"
#undef X
};

static struct {
    enum symbol plain, per_thread;
    char call_name[MAX_NAME_BYTES];
} relatives[SYMBOL_COUNT];

static int compare_name(const void *name, const void *symbol)
{
    return strcmp(name, ((const struct symbol_facts *)symbol)->name);
}

enum symbol symbol_named(const char *name)
{
    const struct symbol_facts *found = bsearch(name, symbols, SYMBOL_COUNT, sizeof *symbols, compare_name);
    return found ? (enum symbol)(found - symbols) : SYMBOL_COUNT;
}

static void find_relatives(void)
{
    for (enum symbol symbol = 0; symbol < SYMBOL_COUNT; symbol++) {
        char *name = relatives[symbol].call_name;
        snprintf(name, MAX_NAME_BYTES, "%s", symbols[symbol].name);
        relatives[symbol].plain = relatives[symbol].per_thread = symbol;
        char *suffix = strstr(name, "_pt");
        if (suffix)
            *suffix = 0;
        enum symbol plain = symbol_named(name); // a prefix, so it came earlier
        if (plain != SYMBOL_COUNT) {
            relatives[symbol].plain = plain;
            relatives[plain].per_thread = symbol;
        }
        name[strcspn(name, "_")] = 0;
    }
}

static void require_relatives(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_relatives);
}

enum symbol symbol_plain(enum symbol symbol)
{
    require_relatives();
    return relatives[symbol].plain;
}

enum symbol symbol_per_thread(enum symbol symbol)
{
    require_relatives();
    return relatives[symbol].per_thread;
}

const char *symbol_call_name(enum symbol symbol)
{
    require_relatives();
    return relatives[symbol].call_name;
}

// Forms and version suffixes run in step, so count back from the newest past the forms that are too new.
enum symbol symbol_for_version(const char *name, int cuda_version)
{
    size_t newer_count = 0;
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        newer_count += forms[i].cuda_version > cuda_version && !strcmp(forms[i].name, name);
    for (unsigned suffix = MAX_VERSION_SUFFIX; suffix; suffix--) {
        char versioned[MAX_NAME_BYTES];
        snprintf(versioned, sizeof versioned, "%s_v%u", name, suffix);
        enum symbol symbol = symbol_named(suffix > 1 ? versioned : name);
        if (symbol != SYMBOL_COUNT && !newer_count--)
            return symbol;
    }
    return SYMBOL_COUNT;
}
