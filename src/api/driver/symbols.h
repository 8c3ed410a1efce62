// Every symbol that the driver exports, in alphabetical order. The build lists them from the toolkit's
// headers.
#pragma once

#include <stdbool.h>

enum symbol {
#define X(name, route, streams, events) SYMBOL_##name,
#include "generated/driver_symbols.inc"
#undef X
    SYMBOL_COUNT
};

extern const struct symbol_facts {
    const char *name;
    void (*entry)(void); // ours
    bool is_handwritten;
    unsigned stream_parameters, event_parameters; // one bit each, the first lowest
} symbols[SYMBOL_COUNT];

// SYMBOL_COUNT if the driver has no such symbol.
enum symbol symbol_named(const char *name);
// The same function for the legacy default stream: the name without `_ptsz` or `_ptds`.
enum symbol symbol_plain(enum symbol symbol);
// The same function for the per-thread default stream, or `symbol` if it has no such form.
enum symbol symbol_per_thread(enum symbol symbol);
// The symbol that a program gets for `name` when it is built with that CUDA version, or SYMBOL_COUNT.
enum symbol symbol_for_version(const char *name, int cuda_version);
// The name that programs write: no version, no suffix.
const char *symbol_call_name(enum symbol symbol);
