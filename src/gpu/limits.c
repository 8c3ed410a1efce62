#include "gpu/limits.h"

#include "gpu/capture.h"

enum { SUPPORT_STACK_BYTES = 512, MAX_HEAP_ENTRIES = 1 << 22 };

static size_t *asked_limit(struct context *context, CUlimit limit)
{
    if (!context || (limit != CU_LIMIT_STACK_SIZE && limit != CU_LIMIT_MALLOC_HEAP_SIZE))
        return NULL;
    return limit == CU_LIMIT_STACK_SIZE ? &context->asked_stack_bytes : &context->asked_heap_bytes;
}

// Setting a limit waits for the device, which a capture forbids. If it fails, the program's own still holds.
static void raise_limit(struct context *context, CUlimit limit, size_t most_bytes, size_t more_bytes)
{
    size_t *asked = asked_limit(context, limit);
    if (!*asked && !capture_is_anywhere() && !hardware.cuCtxGetLimit(asked, limit))
        hardware.cuCtxSetLimit(limit, *asked + min_u64(*asked, most_bytes) + more_bytes);
}

static void add_heap_entries(struct context *context)
{
    size_t heap_bytes = 0, count = 1;
    hardware.cuCtxGetLimit(&heap_bytes, CU_LIMIT_MALLOC_HEAP_SIZE);
    while (count < MAX_HEAP_ENTRIES && count * HEAP_GRANULE_BYTES < heap_bytes)
        count *= 2;
    device_address entries;
    CUstreamCaptureMode mode = hardware_relax();
    if (!context_allocate_zeroed(context, &entries, count * sizeof(struct heap_entry)))
        context_write(context, CONTROL_FIELD(context, heap), &(struct heap_head){(void *)entries, count - 1},
                      sizeof(struct heap_head));
    hardware_restore(mode);
    context->has_heap_entries = true;
}

void limits_reserve(struct context *context, const struct instrumented *code)
{
    // The driver sizes the stack itself wherever it can tell the depth.
    if (code->has_unbounded_stack)
        raise_limit(context, CU_LIMIT_STACK_SIZE, SIZE_MAX, SUPPORT_STACK_BYTES);
    if (code->uses_heap && !context->has_heap_entries) {
        raise_limit(context, CU_LIMIT_MALLOC_HEAP_SIZE, (size_t)MAX_HEAP_ENTRIES * HEAP_GRANULE_BYTES, 0);
        add_heap_entries(context);
    }
}

static CUresult get_limit(size_t *value, CUlimit limit)
{
    gpu_lock();
    CUresult status = hardware.cuCtxGetLimit(value, limit);
    const size_t *asked = asked_limit(context_current(), limit);
    if (!status && asked && *asked)
        *value = *asked;
    gpu_unlock();
    return status;
}

static CUresult set_limit(CUlimit limit, size_t value)
{
    CUresult status = hardware.cuCtxSetLimit(limit, value);
    gpu_lock();
    size_t *asked = asked_limit(context_current(), limit);
    if (!status && asked)
        *asked = 0;
    if (!status && asked && limit == CU_LIMIT_MALLOC_HEAP_SIZE)
        context_current()->has_heap_entries = false;
    gpu_unlock();
    return status;
}

const struct override limits_overrides[] = {
    OVERRIDE(cuCtxGetLimit, get_limit),
    OVERRIDE(cuCtxSetLimit, set_limit),
    {0},
};
