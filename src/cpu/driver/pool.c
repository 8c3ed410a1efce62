// Stream-ordered allocation, and the pools that it draws from.
#include "cpu/driver/pool.h"

#include "cpu/driver/buffer.h"
#include "cpu/driver/capture.h"
#include "cpu/driver/context.h"
#include "cpu/driver/entries.h"

// Its memory is never freed, since buffers outlive a destroyed pool.
struct pool {
    CUmemoryPool handle;
    int reuse_policies[CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES + 1];
    uint64_t release_threshold_bytes, used_bytes, peak_bytes;
};

static CUmemoryPool default_pool, chosen_pool;

CUmemoryPool pool_handle(const struct pool *pool)
{
    return pool->handle;
}

void pool_take_back(struct pool *pool, uint64_t bytes)
{
    pool->used_bytes -= bytes;
}

static CUmemoryPool create(void)
{
    struct pool *pool = alloc_zeroed(1, sizeof *pool);
    *pool = (struct pool){slot_create(SLOT_POOL, pool), .reuse_policies = {1, 1, 1, 1}};
    return pool->handle;
}

static CUmemoryPool the_default(void)
{
    if (!default_pool)
        default_pool = create();
    return default_pool;
}

static CUmemoryPool the_current(void)
{
    return slot_object(chosen_pool, SLOT_POOL) ? chosen_pool : the_default();
}

static CUresult find(CUmemoryPool handle, struct pool **pool)
{
    *pool = slot_object(handle, SLOT_POOL);
    return state_require(*pool);
}

static CUresult allocate_in_capture(CUdeviceptr *start, size_t bytes, struct stream *stream)
{
    struct work work = {.kind = WORK_ALLOCATE};
    CUresult status = buffer_reserve(bytes, &work.buffer);
    if (status)
        return status;
    status = stream_submit(stream, &work) ?: ANSWER(start, work.buffer);
    buffer_let_go(work.buffer);
    return status;
}

static CUresult allocate(CUdeviceptr *start, size_t bytes, CUmemoryPool handle, CUstream stream_handle)
{
    struct pool *pool;
    struct stream *stream;
    CUresult status = context_check() ?: find(handle, &pool) ?: stream_find(stream_handle, &stream)
        ?: ANSWER(start, 0);
    if (status || !bytes)
        return status;
    if (stream->capture)
        return allocate_in_capture(start, bytes, stream);
    struct buffer *buffer;
    status = capture_forbid_legacy_use(stream) ?: capture_forbid_unsafe_call()
        ?: buffer_create(OBJECT_DEVICE, bytes, 0, &buffer);
    if (status)
        return status;
    buffer->pool = pool;
    pool->used_bytes += bytes;
    pool->peak_bytes = max_u64(pool->peak_bytes, pool->used_bytes);
    *start = buffer->start;
    return stream_submit(stream, &(struct work){WORK_ALLOCATE, .buffer = buffer->start});
}

CUresult cpu_pool_allocate_from(CUdeviceptr *start, size_t bytes, CUmemoryPool pool, CUstream stream)
{
    DRIVER_LOCKED;
    return allocate(start, bytes, pool, stream);
}

CUresult cpu_pool_allocate(CUdeviceptr *start, size_t bytes, CUstream stream)
{
    DRIVER_LOCKED;
    return allocate(start, bytes, the_current(), stream);
}

CUresult cpu_pool_free(CUdeviceptr start, CUstream stream_handle)
{
    DRIVER_LOCKED;
    struct stream *stream;
    CUresult status = stream_find(stream_handle, &stream);
    if (status || !start)
        return status;
    struct buffer *buffer = buffer_starting_at(start);
    struct work work = {WORK_FREE, .buffer = start};
    if (stream->capture)
        return state_require(buffer && buffer->is_of_graph) ?: stream_submit(stream, &work);
    if (!buffer || !buffer->is_live || buffer->kind != OBJECT_DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    status = capture_forbid_legacy_use(stream);
    if (status)
        return status;
    buffer_retire(buffer);
    return stream_submit(stream, &work);
}

CUresult cpu_pool_default(CUmemoryPool *pool, CUdevice device)
{
    DRIVER_LOCKED;
    return state_check_device(device) ?: ANSWER(pool, the_default());
}

CUresult cpu_pool_get_current(CUmemoryPool *pool, CUdevice device)
{
    DRIVER_LOCKED;
    return state_check_device(device) ?: ANSWER(pool, the_current());
}

CUresult cpu_pool_set_current(CUdevice device, CUmemoryPool handle)
{
    DRIVER_LOCKED;
    CUresult status = state_check_device(device) ?: state_require(slot_object(handle, SLOT_POOL));
    if (!status)
        chosen_pool = handle;
    return status;
}

CUresult cpu_pool_create(CUmemoryPool *handle, const CUmemPoolProps *properties)
{
    DRIVER_LOCKED;
    if (!properties)
        return CUDA_ERROR_INVALID_VALUE;
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
        properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED)
        return state_unsupported("pools of host or managed memory");
    return state_check_device(properties->location.id) ?: ANSWER(handle, create());
}

CUresult cpu_pool_destroy(CUmemoryPool handle)
{
    DRIVER_LOCKED;
    if (!slot_object(handle, SLOT_POOL) || handle == default_pool)
        return CUDA_ERROR_INVALID_VALUE;
    slot_destroy(handle);
    return CUDA_SUCCESS;
}

CUresult cpu_pool_trim(CUmemoryPool handle, size_t kept_bytes)
{
    (void)kept_bytes; // a pool holds nothing but what is in use
    DRIVER_LOCKED;
    return state_require(slot_object(handle, SLOT_POOL));
}

// The only device there is can always reach its own pools.
CUresult cpu_pool_set_access(CUmemoryPool handle, const CUmemAccessDesc *grants, size_t count)
{
    DRIVER_LOCKED;
    CUresult status = state_require(slot_object(handle, SLOT_POOL) && grants);
    for (size_t i = 0; !status && i < count; i++)
        status = state_check_device(grants[i].location.id)
                     ?: state_require(grants[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    return status;
}

CUresult cpu_pool_get_access(CUmemAccess_flags *flags, CUmemoryPool handle, CUmemLocation *location)
{
    DRIVER_LOCKED;
    if (!slot_object(handle, SLOT_POOL) || !location)
        return CUDA_ERROR_INVALID_VALUE;
    return state_check_device(location->id) ?: ANSWER(flags, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}

static bool is_reuse_policy(CUmemPool_attribute attribute)
{
    return attribute >= CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES &&
           attribute <= CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
}

CUresult cpu_pool_get_attribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    DRIVER_LOCKED;
    const struct pool *pool = slot_object(handle, SLOT_POOL);
    if (!pool)
        return CUDA_ERROR_INVALID_VALUE;
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        return ANSWER((uint64_t *)value, pool->release_threshold_bytes);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
        return ANSWER((uint64_t *)value, pool->used_bytes);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        return ANSWER((uint64_t *)value, pool->peak_bytes);
    default:
        return state_require(is_reuse_policy(attribute))
                   ?: ANSWER((int *)value, pool->reuse_policies[attribute]);
    }
}

CUresult cpu_pool_set_attribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    DRIVER_LOCKED;
    struct pool *pool = slot_object(handle, SLOT_POOL);
    if (!pool || !value)
        return CUDA_ERROR_INVALID_VALUE;
    if (is_reuse_policy(attribute))
        pool->reuse_policies[attribute] = *(int *)value;
    else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        pool->release_threshold_bytes = *(uint64_t *)value;
    else if ((attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH || attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH) &&
             !*(uint64_t *)value)
        pool->peak_bytes = pool->used_bytes;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}
