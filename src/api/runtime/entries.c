// Finds our function for a symbol of the runtime.
#include "api/runtime/entries.h"

#include "api/runtime/table.h"

#include <string.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static const struct runtime_call calls[] = {RUNTIME_CALLS(RUNTIME_CALL){0}};

static const struct runtime_call *find(const struct runtime_call *table, const char *symbol)
{
    while (table->symbol && strcmp(table->symbol, symbol) != 0)
        table++;
    return table;
}

void *runtime_entry(const char *symbol)
{
    return find(calls, symbol)->function ?: find(per_thread_calls, symbol)->function;
}

const char *runtime_plain_name(const char *symbol)
{
    return find(per_thread_calls, symbol)->name;
}
