// Wrong and right frees, copies, handles and pointers in host code. The argument picks one.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

__device__ int table[4];

static void ignore(void *)
{
}

int main(int, char **arguments)
{
    std::string mode = arguments[1];
    static char host[4096];
    char *device, *other, *pinned, *managed, *pitched;
    size_t pitch;
    cudaStream_t stream;
    cudaEvent_t event;
    cudaMalloc(&device, 1000);
    cudaMalloc(&other, 1000);
    cudaMallocHost(&pinned, 1000);
    cudaMallocManaged(&managed, 1000);
    cudaMallocPitch(&pitched, &pitch, 100, 4);
    cudaStreamCreate(&stream);
    cudaEventCreate(&event);
    void *variable;
    cudaGetSymbolAddress(&variable, table);
    const cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;
    cudaMemcpy3DParms box = {};
    box.srcPtr = make_cudaPitchedPtr(host, 100, 100, 2);
    box.dstPtr = make_cudaPitchedPtr(pitched, pitch, 100, 2);
    box.extent = make_cudaExtent(100, 2, mode == "copy-3d" ? 3 : 2);
    box.kind = up;

    // clang-format off
    cudaError_t status = cudaSuccess;
    if (mode == "free-host-memory") status = cudaFree(host);
    if (mode == "free-address-of") status = cudaFree(&device);
    if (mode == "free-pinned") status = cudaFree(pinned);
    if (mode == "free-host-of-device") status = cudaFreeHost(device);
    if (mode == "free-host-of-managed") status = cudaFreeHost(managed);
    if (mode == "free-variable") status = cudaFree(variable);
    if (mode == "free-end") status = cudaFree(device + 1000);
    if (mode == "free-async-twice") cudaFreeAsync(device, stream), status = cudaFreeAsync(device, stream);
    if (mode == "free-after-reset") cudaDeviceReset(), status = cudaFree(device);
    if (mode == "unregister-pinned") status = cudaHostUnregister(pinned);
    if (mode == "copy-one-more") status = cudaMemcpy(device, host, 1001, up);
    if (mode == "copy-from-offset") status = cudaMemcpyAsync(host, device + 8, 1000, down, stream);
    if (mode == "copy-past-end") status = cudaMemcpy(device + 1000, host, 4, up);
    if (mode == "copy-into-pinned") status = cudaMemcpy(pinned + 1, device, 1000, down);
    if (mode == "copy-negative") status = cudaMemcpy(device, other, size_t(-4), cudaMemcpyDefault);
    if (mode == "copy-freed") cudaFree(other), status = cudaMemcpy(device, other, 8, cudaMemcpyDeviceToDevice);
    if (mode == "copy-null") status = cudaMemcpy(device, nullptr, 8, up);
    if (mode == "copy-reversed") status = cudaMemcpy(device, host, 8, down);
    if (mode == "copy-2d") status = cudaMemcpy2D(pitched, pitch, host, 100, 100, 5, up);
    if (mode == "copy-3d") status = cudaMemcpy3D(&box);
    if (mode == "set-too-much") status = cudaMemset(managed, 0, 4000);
    if (mode == "set-host") status = cudaMemset(host, 0, 8);
    if (mode == "event-destroyed") cudaEventDestroy(event), status = cudaEventRecord(event, stream);
    if (mode == "stream-destroyed-twice") cudaStreamDestroy(stream), status = cudaStreamDestroy(stream);
    if (mode == "stream-after-reset") cudaDeviceReset(), status = cudaLaunchHostFunc(stream, ignore, nullptr);
    if (mode == "host-memcpy") memcpy(host, device, mode.size() * 50);
    if (mode == "host-write") device[999] = 1;
    if (mode == "host-free") free(device);
    // clang-format on

    if (mode == "right") {
        cudaFree(nullptr);
        cudaMemcpy(device + 1000, host, 0, up);
        cudaMemcpy(device + 999, host, 1, up);
        cudaMemcpy(device, other, 1000, up); // addresses are unified, and hardware allows it
        cudaMemcpy(variable, managed, sizeof table, cudaMemcpyDefault);
        cudaMemcpy2D(pitched + pitch - 100, pitch, host, 100, 100, 4, up);
        cudaMemcpy3D(&box);
        cudaMemset(pinned, 0, 1000);
        cudaHostRegister(host, 100, 0);
        cudaHostUnregister(host);
        cudaMemcpy(device, host, 1000, up);
        cudaFreeAsync(other, stream);
        for (int i = 0; i < 10; i++) {
            cudaStreamDestroy(stream);
            cudaStreamCreate(&stream);
            cudaStreamSynchronize(stream);
        }
        status = cudaGetLastError();
    }
    puts(cudaGetErrorName(status));
    return status != cudaSuccess;
}
