#include "api/driver/entry.h"

#include "api/driver/handle.h"
#include "check/lock.h"

#include <stdatomic.h>

static void *_Atomic device_entries[SYMBOL_COUNT];
static THREAD_LOCAL bool uses_per_thread_stream;

static CUresult unsupported(void)
{
    return call_unsupported(NULL);
}

static void *look_up(enum symbol symbol)
{
    void *entry = device_entries[symbol];
    if (!entry) {
        entry = device_current()->entry(symbols[symbol].name);
        if (!entry && symbol_plain(symbol) != symbol)
            entry = look_up(symbol_plain(symbol));
        device_entries[symbol] = entry = entry ? entry : (void *)unsupported;
    }
    return entry;
}

void *entry_on_device(enum symbol symbol)
{
    return look_up(uses_per_thread_stream ? symbol_per_thread(symbol) : symbol);
}

void entry_set_per_thread(bool is_per_thread)
{
    uses_per_thread_stream = is_per_thread;
}

CUresult entry_begin_in(const char *name, CUstream stream)
{
    CUresult status = call_begin(name);
    return status ? status : handle_check(stream);
}

CUresult entry_end(CUresult status)
{
    bool is_usable = status != CUDA_ERROR_NOT_PERMITTED && status != CUDA_ERROR_DEINITIALIZED &&
                     status != CUDA_ERROR_NOT_INITIALIZED;
    if (status && status != CUDA_ERROR_NOT_READY && is_usable)
        device_current()->collect();
    return call_end(status);
}

CUresult entry_end_wait(CUresult status)
{
    if (!status)
        device_current()->collect();
    return entry_end(status);
}
