// A program that uses only the driver API. The argument picks what it does.
#include <cstdio>
#include <cuda.h>
#include <string>

static const char ptx[] = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .entry store(.param .u32 value, .param .u64 out)
{
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    ld.param.u32 %r1, [value];
    ld.param.u64 %rd1, [out];
    cvta.to.global.u64 %rd2, %rd1;
    st.global.u32 [%rd2], %r1;
    ret;
})";

int main(int, char **arguments)
{
    std::string mode = arguments[1];
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction store;
    struct {
        int value;
        CUdeviceptr out;
    } packed = {42, 0};
    cuInit(0);
    if (cuDeviceGet(&device, mode == "ordinal" ? 300 : 0))
        return 1;
    cuCtxCreate(&context, nullptr, 0, device);
    cuModuleLoadData(&module, ptx);
    if (cuModuleGetFunction(&store, module, mode == "name" ? "stow" : "store"))
        return 1;

    auto allocate = cuMemAlloc;
    cuGetProcAddress("cuMemAlloc", (void **)&allocate, CUDA_VERSION, 0, nullptr);
    allocate(&packed.out, mode == "overrun" ? 2 : 4);
    size_t bytes = sizeof packed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra);
    cuStreamSynchronize(nullptr);
    int result = 0;
    cuMemcpyDtoH(&result, packed.out, 2);
    printf("%d\n", result);
    if (mode == "unsupported")
        return cuMulticastCreate(nullptr, nullptr) != CUDA_SUCCESS;
    return cuCtxDestroy(context);
}
