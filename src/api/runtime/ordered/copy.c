// The runtime's copies and memsets.
#include "api/runtime/copy.h"

#include "api/runtime/call.h"

// A box whose slices follow each other without a gap is one plane. A null `stream` makes the call block.
static runtime_status fill_box(struct cudaPitchedPtr box, int value, struct cudaExtent extent,
                               const cudaStream_t *stream)
{
    bool is_plane = box.ysize == extent.height;
    size_t rows = is_plane ? extent.height * extent.depth : extent.height;
    runtime_status status = cudaSuccess;
    for (size_t slice = 0; !status && slice < (is_plane ? 1 : extent.depth); slice++) {
        CUdeviceptr start = (CUdeviceptr)box.ptr + slice * box.ysize * box.pitch;
        status = stream ? cuMemsetD2D8Async(start, box.pitch, value, extent.width, rows, *stream)
                        : cuMemsetD2D8(start, box.pitch, value, extent.width, rows);
    }
    return status;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    CUDA_MEMCPY3D copy;
    return CALL(copy_describe_line(to, from, bytes, kind, &copy) ?: cuMemcpy3D(&copy));
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    CUDA_MEMCPY3D copy;
    return CALL(copy_describe_line(to, from, bytes, kind, &copy) ?: cuMemcpy3DAsync(&copy, stream));
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch_bytes, const void *from, size_t from_pitch_bytes,
                         size_t row_bytes, size_t rows, enum cudaMemcpyKind kind)
{
    CUDA_MEMCPY3D copy;
    return CALL(copy_describe_plane(to, to_pitch_bytes, from, from_pitch_bytes, row_bytes, rows, kind, &copy)
                    ?: cuMemcpy3D(&copy));
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch_bytes, const void *from, size_t from_pitch_bytes,
                              size_t row_bytes, size_t rows, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    CUDA_MEMCPY3D copy;
    return CALL(copy_describe_plane(to, to_pitch_bytes, from, from_pitch_bytes, row_bytes, rows, kind, &copy)
                    ?: cuMemcpy3DAsync(&copy, stream));
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *box)
{
    CUDA_MEMCPY3D copy;
    return CALL(copy_describe_box(box, &copy) ?: cuMemcpy3D(&copy));
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *box, cudaStream_t stream)
{
    CUDA_MEMCPY3D copy;
    return CALL(copy_describe_box(box, &copy) ?: cuMemcpy3DAsync(&copy, stream));
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset_bytes,
                               enum cudaMemcpyKind kind)
{
    CUDA_MEMCPY3D copy;
    return CALL(copy_describe_to_symbol(symbol, from, bytes, offset_bytes, kind, &copy) ?: cuMemcpy3D(&copy));
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset_bytes,
                                    enum cudaMemcpyKind kind, cudaStream_t stream)
{
    CUDA_MEMCPY3D copy;
    return CALL(copy_describe_to_symbol(symbol, from, bytes, offset_bytes, kind, &copy)
                    ?: cuMemcpy3DAsync(&copy, stream));
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset_bytes,
                                 enum cudaMemcpyKind kind)
{
    CUDA_MEMCPY3D copy;
    return CALL(copy_describe_from_symbol(to, symbol, bytes, offset_bytes, kind, &copy) ?: cuMemcpy3D(&copy));
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset_bytes,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    CUDA_MEMCPY3D copy;
    return CALL(copy_describe_from_symbol(to, symbol, bytes, offset_bytes, kind, &copy)
                    ?: cuMemcpy3DAsync(&copy, stream));
}

cudaError_t cudaMemset(void *to, int value, size_t bytes)
{
    return CALL(cuMemsetD8((CUdeviceptr)to, value, bytes));
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream)
{
    return CALL(cuMemsetD8Async((CUdeviceptr)to, value, bytes, stream));
}

cudaError_t cudaMemset2D(void *to, size_t pitch_bytes, int value, size_t row_bytes, size_t rows)
{
    return CALL(cuMemsetD2D8((CUdeviceptr)to, pitch_bytes, value, row_bytes, rows));
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch_bytes, int value, size_t row_bytes, size_t rows,
                              cudaStream_t stream)
{
    return CALL(cuMemsetD2D8Async((CUdeviceptr)to, pitch_bytes, value, row_bytes, rows, stream));
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr box, int value, struct cudaExtent extent)
{
    return CALL(fill_box(box, value, extent, NULL));
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr box, int value, struct cudaExtent extent,
                              cudaStream_t stream)
{
    return CALL(fill_box(box, value, extent, &stream));
}
