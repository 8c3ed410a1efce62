// Uses the driver API alone: contexts, PTX text, and what the runtime has no call for. Prints "ok".
#include <cstdio>
#include <cstdlib>
#include <cuda.h>

#define EXPECT(status, ...) ((__VA_ARGS__) == (status) ? (void)0 : (puts("failed: " #__VA_ARGS__), exit(3)))
#define OK(...) EXPECT(CUDA_SUCCESS, __VA_ARGS__)

static const char ptx[] = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .global .align 4 .u32 step = 5;
.visible .entry advance(.param .u64 target)
{
    .reg .b32 %r<3>;
    .reg .b64 %rd<2>;
    ld.param.u64 %rd1, [target];
    ld.global.u32 %r1, [%rd1];
    ld.global.u32 %r2, [step];
    add.s32 %r1, %r1, %r2;
    st.global.u32 [%rd1], %r1;
    ret;
})";

int main()
{
    CUdevice device;
    CUcontext outer, inner, current;
    CUdeviceptr words, step;
    EXPECT(CUDA_ERROR_NOT_INITIALIZED, cuDeviceGet(&device, 0));
    OK(cuInit(0));
    OK(cuDeviceGet(&device, 0));
    EXPECT(CUDA_ERROR_INVALID_CONTEXT, cuMemAlloc(&words, 16));
    OK(cuCtxCreate(&outer, nullptr, 0, device));
    OK(cuMemAlloc(&words, 16));
    OK(cuMemsetD32(words, 0x01020304, 4));
    OK(cuMemsetD2D16(words + 4, 8, 0xaabb, 1, 2));

    CUmodule module;
    CUfunction function;
    unsigned count, seen[4];
    int architecture;
    size_t bytes;
    OK(cuModuleLoadData(&module, ptx));
    EXPECT(CUDA_ERROR_NOT_FOUND, cuModuleGetFunction(&function, module, "retreat"));
    OK(cuModuleGetFunction(&function, module, "advance"));
    OK(cuModuleGetFunctionCount(&count, module));
    OK(cuFuncGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, function));
    OK(cuModuleGetGlobal(&step, &bytes, module, "step"));
    EXPECT(true, count == 1 && architecture == 80 && bytes == 4);
    void *arguments[] = {&words};
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    OK(cuMemsetD32(step, 0x100, 1));
    bytes = sizeof words;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &words, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));

    // What a context made ends with it, and nothing else does.
    CUmodule lost;
    OK(cuCtxCreate(&inner, nullptr, 0, device));
    OK(cuModuleLoadData(&lost, ptx));
    OK(cuCtxDestroy(inner));
    OK(cuCtxGetCurrent(&current));
    EXPECT(outer, current);
    EXPECT(CUDA_ERROR_INVALID_HANDLE, cuModuleGetFunction(&function, lost, "advance"));
    OK(cuMemcpyDtoH(seen, words, sizeof seen));
    EXPECT(true,
           seen[0] == 0x01020409 && seen[1] == 0x0102aabb && seen[2] == 0x01020304 && seen[3] == seen[1]);
    OK(cuModuleUnload(module));
    OK(cuMemFree(words));
    OK(cuCtxDestroy(outer));
    puts("ok");
}
