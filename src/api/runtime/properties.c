// Gathers the driver's attributes into the runtime's structs, for a device and for a kernel.
#include "api/runtime/call.h"
#include "api/runtime/device.h"
#include "api/runtime/registry.h"
#include "base/number.h"

#include <string.h>

struct field {
    int attribute;
    size_t offset_bytes, bytes;
};

#define FIELD(type, member, attribute)                                             \
    {                                                                              \
        attribute, offsetof(struct type, member), sizeof((struct type *)0)->member \
    }

static const struct field device_fields[] = {
    FIELD(cudaDeviceProp, totalConstMem, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
    FIELD(cudaDeviceProp, sharedMemPerBlock, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
    FIELD(cudaDeviceProp, regsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
    FIELD(cudaDeviceProp, warpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE),
    FIELD(cudaDeviceProp, memPitch, CU_DEVICE_ATTRIBUTE_MAX_PITCH),
    FIELD(cudaDeviceProp, maxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
    FIELD(cudaDeviceProp, maxThreadsDim[0], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
    FIELD(cudaDeviceProp, maxThreadsDim[1], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
    FIELD(cudaDeviceProp, maxThreadsDim[2], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z),
    FIELD(cudaDeviceProp, maxGridSize[0], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
    FIELD(cudaDeviceProp, maxGridSize[1], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
    FIELD(cudaDeviceProp, maxGridSize[2], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z),
    FIELD(cudaDeviceProp, major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
    FIELD(cudaDeviceProp, minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
    FIELD(cudaDeviceProp, textureAlignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT),
    FIELD(cudaDeviceProp, texturePitchAlignment, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT),
    FIELD(cudaDeviceProp, multiProcessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
    FIELD(cudaDeviceProp, integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED),
    FIELD(cudaDeviceProp, canMapHostMemory, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY),
    FIELD(cudaDeviceProp, maxTexture1D, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH),
    FIELD(cudaDeviceProp, maxTexture2D[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH),
    FIELD(cudaDeviceProp, maxTexture2D[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT),
    FIELD(cudaDeviceProp, maxTexture3D[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH),
    FIELD(cudaDeviceProp, maxTexture3D[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT),
    FIELD(cudaDeviceProp, maxTexture3D[2], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH),
    FIELD(cudaDeviceProp, maxTexture1DLayered[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH),
    FIELD(cudaDeviceProp, maxTexture1DLayered[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS),
    FIELD(cudaDeviceProp, maxTexture2DLayered[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH),
    FIELD(cudaDeviceProp, maxTexture2DLayered[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT),
    FIELD(cudaDeviceProp, maxTexture2DLayered[2], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS),
    FIELD(cudaDeviceProp, maxTextureCubemap, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH),
    FIELD(cudaDeviceProp, maxTextureCubemapLayered[0],
          CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH),
    FIELD(cudaDeviceProp, maxTextureCubemapLayered[1],
          CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS),
    FIELD(cudaDeviceProp, maxSurface1D, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH),
    FIELD(cudaDeviceProp, maxSurface2D[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH),
    FIELD(cudaDeviceProp, maxSurface2D[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT),
    FIELD(cudaDeviceProp, maxSurface3D[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH),
    FIELD(cudaDeviceProp, maxSurface3D[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT),
    FIELD(cudaDeviceProp, maxSurface3D[2], CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH),
    FIELD(cudaDeviceProp, maxSurface1DLayered[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH),
    FIELD(cudaDeviceProp, maxSurface1DLayered[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS),
    FIELD(cudaDeviceProp, maxSurface2DLayered[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH),
    FIELD(cudaDeviceProp, maxSurface2DLayered[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT),
    FIELD(cudaDeviceProp, maxSurface2DLayered[2], CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS),
    FIELD(cudaDeviceProp, maxSurfaceCubemap, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_WIDTH),
    FIELD(cudaDeviceProp, maxSurfaceCubemapLayered[0],
          CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH),
    FIELD(cudaDeviceProp, maxSurfaceCubemapLayered[1],
          CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS),
    FIELD(cudaDeviceProp, maxTexture1DMipmap, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH),
    FIELD(cudaDeviceProp, maxTexture2DMipmap[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH),
    FIELD(cudaDeviceProp, maxTexture2DMipmap[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT),
    FIELD(cudaDeviceProp, maxTexture2DLinear[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH),
    FIELD(cudaDeviceProp, maxTexture2DLinear[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT),
    FIELD(cudaDeviceProp, maxTexture2DLinear[2], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH),
    FIELD(cudaDeviceProp, maxTexture2DGather[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH),
    FIELD(cudaDeviceProp, maxTexture2DGather[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_HEIGHT),
    FIELD(cudaDeviceProp, maxTexture3DAlt[0], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE),
    FIELD(cudaDeviceProp, maxTexture3DAlt[1], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE),
    FIELD(cudaDeviceProp, maxTexture3DAlt[2], CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE),
    FIELD(cudaDeviceProp, surfaceAlignment, CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT),
    FIELD(cudaDeviceProp, concurrentKernels, CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS),
    FIELD(cudaDeviceProp, ECCEnabled, CU_DEVICE_ATTRIBUTE_ECC_ENABLED),
    FIELD(cudaDeviceProp, pciBusID, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
    FIELD(cudaDeviceProp, pciDeviceID, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID),
    FIELD(cudaDeviceProp, pciDomainID, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
    FIELD(cudaDeviceProp, tccDriver, CU_DEVICE_ATTRIBUTE_TCC_DRIVER),
    FIELD(cudaDeviceProp, asyncEngineCount, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
    FIELD(cudaDeviceProp, unifiedAddressing, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING),
    FIELD(cudaDeviceProp, memoryBusWidth, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
    FIELD(cudaDeviceProp, l2CacheSize, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
    FIELD(cudaDeviceProp, persistingL2CacheMaxSize, CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE),
    FIELD(cudaDeviceProp, maxThreadsPerMultiProcessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
    FIELD(cudaDeviceProp, streamPrioritiesSupported, CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED),
    FIELD(cudaDeviceProp, globalL1CacheSupported, CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED),
    FIELD(cudaDeviceProp, localL1CacheSupported, CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED),
    FIELD(cudaDeviceProp, sharedMemPerMultiprocessor,
          CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    FIELD(cudaDeviceProp, regsPerMultiprocessor, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
    FIELD(cudaDeviceProp, managedMemory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY),
    FIELD(cudaDeviceProp, isMultiGpuBoard, CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD),
    FIELD(cudaDeviceProp, multiGpuBoardGroupID, CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID),
    FIELD(cudaDeviceProp, hostNativeAtomicSupported, CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED),
    FIELD(cudaDeviceProp, pageableMemoryAccess, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS),
    FIELD(cudaDeviceProp, concurrentManagedAccess, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS),
    FIELD(cudaDeviceProp, computePreemptionSupported, CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED),
    FIELD(cudaDeviceProp, canUseHostPointerForRegisteredMem,
          CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM),
    FIELD(cudaDeviceProp, cooperativeLaunch, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH),
    FIELD(cudaDeviceProp, sharedMemPerBlockOptin, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    FIELD(cudaDeviceProp, pageableMemoryAccessUsesHostPageTables,
          CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES),
    FIELD(cudaDeviceProp, directManagedMemAccessFromHost,
          CU_DEVICE_ATTRIBUTE_DIRECT_MANAGED_MEM_ACCESS_FROM_HOST),
    FIELD(cudaDeviceProp, maxBlocksPerMultiProcessor, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
    FIELD(cudaDeviceProp, accessPolicyMaxWindowSize, CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE),
    FIELD(cudaDeviceProp, reservedSharedMemPerBlock, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
    FIELD(cudaDeviceProp, hostRegisterSupported, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED),
    FIELD(cudaDeviceProp, sparseCudaArraySupported, CU_DEVICE_ATTRIBUTE_SPARSE_CUDA_ARRAY_SUPPORTED),
    FIELD(cudaDeviceProp, hostRegisterReadOnlySupported,
          CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED),
    FIELD(cudaDeviceProp, timelineSemaphoreInteropSupported,
          CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED),
    FIELD(cudaDeviceProp, memoryPoolsSupported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED),
    FIELD(cudaDeviceProp, gpuDirectRDMASupported, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED),
    FIELD(cudaDeviceProp, gpuDirectRDMAFlushWritesOptions,
          CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS),
    FIELD(cudaDeviceProp, gpuDirectRDMAWritesOrdering, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING),
    FIELD(cudaDeviceProp, memoryPoolSupportedHandleTypes, CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES),
    FIELD(cudaDeviceProp, deferredMappingCudaArraySupported,
          CU_DEVICE_ATTRIBUTE_DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED),
    FIELD(cudaDeviceProp, ipcEventSupported, CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED),
    FIELD(cudaDeviceProp, clusterLaunch, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH),
    FIELD(cudaDeviceProp, unifiedFunctionPointers, CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS),
    FIELD(cudaDeviceProp, deviceNumaConfig, CU_DEVICE_ATTRIBUTE_NUMA_CONFIG),
    FIELD(cudaDeviceProp, deviceNumaId, CU_DEVICE_ATTRIBUTE_NUMA_ID),
    FIELD(cudaDeviceProp, mpsEnabled, CU_DEVICE_ATTRIBUTE_MPS_ENABLED),
    FIELD(cudaDeviceProp, hostNumaId, CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID),
};

static const struct field kernel_fields[] = {
    FIELD(cudaFuncAttributes, sharedSizeBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
    FIELD(cudaFuncAttributes, constSizeBytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES),
    FIELD(cudaFuncAttributes, localSizeBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
    FIELD(cudaFuncAttributes, maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
    FIELD(cudaFuncAttributes, numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS),
    FIELD(cudaFuncAttributes, ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION),
    FIELD(cudaFuncAttributes, binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION),
    FIELD(cudaFuncAttributes, cacheModeCA, CU_FUNC_ATTRIBUTE_CACHE_MODE_CA),
    FIELD(cudaFuncAttributes, maxDynamicSharedSizeBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
    FIELD(cudaFuncAttributes, preferredShmemCarveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT),
    FIELD(cudaFuncAttributes, clusterSchedulingPolicyPreference,
          CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE),
    FIELD(cudaFuncAttributes, nonPortableClusterSizeAllowed,
          CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED),
};

// A field is an int or a size_t.
static void store(void *into, const struct field *field, int value)
{
    size_t wide = value;
    memcpy((char *)into + field->offset_bytes, field->bytes == sizeof value ? (void *)&value : &wide,
           field->bytes);
}

static runtime_status describe_device(struct cudaDeviceProp *properties, int device)
{
    if (!properties)
        return cudaErrorInvalidValue;
    *properties = (struct cudaDeviceProp){0};
    runtime_status status = device_check_ordinal(device)
        ?: cuDeviceGetName(properties->name, sizeof properties->name, device)
        ?: cuDeviceGetUuid(&properties->uuid, device)
        ?: cuDeviceTotalMem(&properties->totalGlobalMem, device);
    for (size_t i = 0; !status && i < COUNT_OF(device_fields); i++) {
        int value = 0;
        status = cuDeviceGetAttribute(&value, device_fields[i].attribute, device);
        store(properties, &device_fields[i], value);
    }
    return status;
}

static runtime_status describe_kernel(struct cudaFuncAttributes *attributes, const void *kernel)
{
    if (!attributes)
        return cudaErrorInvalidValue;
    *attributes = (struct cudaFuncAttributes){0};
    CUfunction function;
    runtime_status status = registry_function(kernel, &function);
    for (size_t i = 0; !status && i < COUNT_OF(kernel_fields); i++) {
        int value = 0;
        status = cuFuncGetAttribute(&value, kernel_fields[i].attribute, function);
        store(attributes, &kernel_fields[i], value);
    }
    return status;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    return CALL(describe_device(properties, device));
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel)
{
    return CALL(describe_kernel(attributes, kernel));
}
