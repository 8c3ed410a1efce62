// What a pointer points to, and the hints about where managed memory should live.
#include "cpu/driver/buffer.h"
#include "cpu/driver/context.h"
#include "cpu/driver/entries.h"
#include "cpu/driver/pool.h"
#include "cpu/memory.h"

// Variables are described as if they were buffers. Memory unknown to the device has the kind OBJECT_NONE.
static struct buffer describe(device_address address)
{
    const struct buffer *buffer = buffer_holding(address);
    if (buffer)
        return *buffer;
    struct region region;
    if (!memory_find(address, &region))
        return (struct buffer){.kind = OBJECT_NONE};
    enum object_kind kind = region.is_host_visible ? OBJECT_MANAGED : OBJECT_DEVICE;
    return (struct buffer){kind, region.start, region.bytes, .context = context_active()};
}

static bool is_host_memory(const struct buffer *buffer)
{
    return buffer->kind == OBJECT_PINNED || buffer->kind == OBJECT_REGISTERED;
}

static CUresult answer(void *value, CUpointer_attribute attribute, device_address address,
                       const struct buffer *buffer)
{
    bool is_known = buffer->kind != OBJECT_NONE;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return ANSWER((CUcontext *)value, buffer->context ? buffer->context->handle : NULL);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return ANSWER((unsigned *)value, !is_known                ? 0
                                         : is_host_memory(buffer) ? CU_MEMORYTYPE_HOST
                                                                  : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return ANSWER((CUdeviceptr *)value, is_known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return ANSWER((void **)value, buffer->kind == OBJECT_DEVICE ? NULL : (void *)address);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return ANSWER((unsigned long long *)value, buffer->id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return ANSWER((unsigned *)value, buffer->kind == OBJECT_MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return ANSWER((int *)value, is_known ? 0 : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return ANSWER((CUdeviceptr *)value, buffer->start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return ANSWER((size_t *)value, buffer->bytes);
    case CU_POINTER_ATTRIBUTE_MAPPED:
        return ANSWER((unsigned *)value, is_known);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        return ANSWER((CUmemoryPool *)value, buffer->pool ? pool_handle(buffer->pool) : NULL);
    default:
        return state_unsupported("this attribute of a pointer");
    }
}

CUresult cpu_pointer_attribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    DRIVER_LOCKED;
    struct buffer buffer = describe(address);
    bool lacks_it = attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && buffer.kind == OBJECT_DEVICE;
    return state_check_initialized() ?: state_require(buffer.kind != OBJECT_NONE && !lacks_it)
               ?: answer(value, attribute, address, &buffer);
}

CUresult cpu_pointer_attributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    DRIVER_LOCKED;
    if (!attributes || !values)
        return CUDA_ERROR_INVALID_VALUE;
    struct buffer buffer = describe(address);
    CUresult status = state_check_initialized();
    for (unsigned i = 0; !status && i < count; i++)
        status = answer(values[i], attributes[i], address, &buffer);
    return status;
}

CUresult cpu_pointer_range(CUdeviceptr *start, size_t *bytes, CUdeviceptr address)
{
    DRIVER_LOCKED;
    struct buffer buffer = describe(address);
    CUresult status = context_check() ?: state_check(buffer.kind != OBJECT_NONE, CUDA_ERROR_NOT_FOUND);
    if (!status && start)
        *start = buffer.start;
    if (!status && bytes)
        *bytes = buffer.bytes;
    return status;
}

CUresult cpu_pointer_map_host(CUdeviceptr *address, void *host, unsigned flags)
{
    DRIVER_LOCKED;
    struct buffer buffer = describe((uintptr_t)host);
    return context_check()
               ?: state_require(!flags && (is_host_memory(&buffer) || buffer.kind == OBJECT_MANAGED))
               ?: ANSWER(address, (uintptr_t)host);
}

CUresult cpu_pointer_host_flags(unsigned *flags, void *host)
{
    DRIVER_LOCKED;
    struct buffer buffer = describe((uintptr_t)host);
    return context_check() ?: state_require(is_host_memory(&buffer))
               ?: ANSWER(flags, buffer.flags | CU_MEMHOSTALLOC_DEVICEMAP);
}

// The host and this device share one memory, so a valid hint has nothing to move.
static CUresult check_managed(device_address address, size_t bytes)
{
    struct buffer buffer = describe(address);
    return state_require(buffer.kind == OBJECT_MANAGED &&
                         range_holds(buffer.start, buffer.bytes, address, bytes));
}

static CUresult check_location(CUmemLocation location)
{
    if (location.type == CU_MEM_LOCATION_TYPE_DEVICE)
        return state_check_device(location.id);
    return state_require(location.type != CU_MEM_LOCATION_TYPE_INVALID);
}

CUresult cpu_pointer_prefetch(CUdeviceptr address, size_t bytes, CUmemLocation location, unsigned flags,
                              CUstream handle)
{
    DRIVER_LOCKED;
    struct stream *stream;
    return stream_find(handle, &stream) ?: state_require(!flags) ?: check_location(location)
               ?: check_managed(address, bytes);
}

CUresult cpu_pointer_advise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUmemLocation location)
{
    DRIVER_LOCKED;
    bool is_known = advice >= CU_MEM_ADVISE_SET_READ_MOSTLY && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY;
    bool uses_location =
        advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION || advice >= CU_MEM_ADVISE_SET_ACCESSED_BY;
    return context_check() ?: state_require(is_known)
               ?: check_managed(address, bytes) ?: (uses_location ? check_location(location) : CUDA_SUCCESS);
}

CUresult cpu_pointer_attach(CUstream handle, CUdeviceptr address, size_t bytes, unsigned flags)
{
    DRIVER_LOCKED;
    struct stream *stream;
    bool is_known =
        flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST || flags == CU_MEM_ATTACH_SINGLE;
    return stream_find(handle, &stream) ?: state_require(is_known) ?: check_managed(address, bytes);
}
