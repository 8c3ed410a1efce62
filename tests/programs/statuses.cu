// Prints what edge cases of the runtime API return, one topic a run. statuses.txt holds a real GPU's answers.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#define SHOW(...) printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(__VA_ARGS__))
#define VALUE(...) printf("%s: %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

__device__ int table[16];
__constant__ int constants[4];
__managed__ int counter = 3;

__global__ void store(int *target, int value)
{
    *target = value;
}

__global__ void add(int *target, int value)
{
    *target += value;
}

static int host[1024], other[1024], number, *device, *pinned, *managed, *result;
static size_t size;
static cudaStream_t stream, branch;
static cudaEvent_t event, later;
static cudaGraph_t graph;
static cudaGraphExec_t exec;

static void devices()
{
    cudaDeviceProp properties;
    unsigned flags;
    int least, greatest;
    SHOW(cudaSetDevice(-1));
    SHOW(cudaSetDevice(64));
    SHOW(cudaPeekAtLastError());
    SHOW(cudaSetDevice(0));
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaGetDeviceCount(nullptr));
    SHOW(cudaGetDevice(nullptr));
    SHOW(cudaGetDeviceProperties(&properties, 64));
    SHOW(cudaGetDeviceProperties(nullptr, 0));
    SHOW(cudaGetDeviceProperties(&properties, 0));
    VALUE(properties.major), VALUE(properties.sharedMemPerBlockOptin), VALUE(properties.maxGridSize[1]);
    SHOW(cudaDeviceGetAttribute(&number, (cudaDeviceAttr)9999, 0));
    SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 64));
    SHOW(cudaDeviceCanAccessPeer(&number, 0, 0));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaDeviceDisablePeerAccess(0));
    SHOW(cudaGetDeviceFlags(&flags)), VALUE(flags);
    SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    SHOW(cudaGetDeviceFlags(&flags)), VALUE(flags);
    SHOW(cudaSetDeviceFlags(0x4000));
    SHOW(cudaDeviceGetStreamPriorityRange(&least, &greatest)), VALUE(least), VALUE(greatest);
    for (int limit = 0; limit < 6; limit++)
        size = 0, SHOW(cudaDeviceGetLimit(&size, (cudaLimit)limit)), VALUE(size);
    SHOW(cudaDeviceGetLimit(&size, (cudaLimit)99));
    SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4097));
    SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize)), VALUE(size);
    SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
    for (int status :
         {0, 1, 2, 9, 12, 13, 21, 98, 101, 209, 400, 600, 700, 701, 710, 716, 719, 800, 801, 4321})
        printf("%s: %s\n", cudaGetErrorName((cudaError_t)status), cudaGetErrorString((cudaError_t)status));
}

static void show_pointer(const void *pointer)
{
    cudaPointerAttributes attributes;
    SHOW(cudaPointerGetAttributes(&attributes, pointer));
    printf("type %d, device %d, pointers %d %d\n", attributes.type, attributes.device,
           attributes.devicePointer == pointer, attributes.hostPointer == pointer);
}

static void memory()
{
    unsigned flags;
    result = host, SHOW(cudaMalloc(&result, 0)), VALUE(result == nullptr);
    result = host, SHOW(cudaMallocHost(&result, 0)), VALUE(result == nullptr);
    result = host, SHOW(cudaMallocManaged(&result, 0)), VALUE(result == nullptr);
    result = host, SHOW(cudaMallocAsync(&result, 0, stream)), VALUE(result == nullptr);
    result = host, SHOW(cudaMallocPitch(&result, &size, 0, 4)), VALUE(result == nullptr);
    result = host, SHOW(cudaMalloc(&result, (size_t)-4)), VALUE(result == nullptr);
    SHOW(cudaMalloc((void **)nullptr, 4));
    SHOW(cudaMallocManaged(&result, 4, 0));
    SHOW(cudaHostAlloc(&result, 4, 0x100));
    SHOW(cudaMallocPitch(&result, &size, 513, 4)), VALUE(size);
    SHOW(cudaFree(host));
    SHOW(cudaFree(pinned));
    SHOW(cudaFree(device + 1));
    SHOW(cudaFreeHost(device));
    SHOW(cudaFreeHost(host));
    SHOW(cudaFreeHost(nullptr));
    SHOW(cudaFreeAsync(nullptr, stream));
    SHOW(cudaFreeAsync(result, stream));
    SHOW(cudaMallocAsync(&result, 64, stream));
    SHOW(cudaFree(result));
    SHOW(cudaHostUnregister(host));
    SHOW(cudaHostGetDevicePointer(&result, host, 0));
    SHOW(cudaHostGetFlags(&flags, host));
    SHOW(cudaHostGetFlags(&flags, pinned)), VALUE(flags);
    SHOW(cudaHostRegister(host, 0, 0));
    SHOW(cudaHostRegister(host, sizeof host, 0));
    SHOW(cudaHostRegister(host + 1, 4, 0));
    SHOW(cudaHostRegister(pinned, 4, 0));
    SHOW(cudaFreeHost(host));
    SHOW(cudaHostUnregister(pinned));
    SHOW(cudaHostUnregister(host));
    show_pointer(host), show_pointer(nullptr), show_pointer(device + 1), show_pointer(pinned);
    show_pointer(managed);
    cudaMemLocation location = {cudaMemLocationTypeDevice, 0};
    SHOW(cudaMemPrefetchAsync(managed, 64, location, 0, stream));
    SHOW(cudaMemPrefetchAsync(device, 64, location, 0, stream));
    SHOW(cudaMemAdvise(managed, 64, cudaMemAdviseSetReadMostly, location));
    SHOW(cudaMemAdvise(device, 64, cudaMemAdviseSetReadMostly, location));
    SHOW(cudaStreamAttachMemAsync(stream, managed));
    SHOW(cudaStreamAttachMemAsync(stream, device));
}

static void copies()
{
    for (int kind = 0; kind <= 5; kind++) {
        VALUE(kind);
        SHOW(cudaMemcpy(other, host, 16, (cudaMemcpyKind)kind));
        SHOW(cudaMemcpy(device, host, 16, (cudaMemcpyKind)kind));
        SHOW(cudaMemcpy(host, device, 16, (cudaMemcpyKind)kind));
        SHOW(cudaMemcpy(device + 8, device, 16, (cudaMemcpyKind)kind));
        SHOW(cudaMemcpy(pinned, host, 16, (cudaMemcpyKind)kind));
        SHOW(cudaMemcpy(pinned, device, 16, (cudaMemcpyKind)kind));
        SHOW(cudaMemcpy(device, pinned, 16, (cudaMemcpyKind)kind));
        SHOW(cudaMemcpy(host, managed, 16, (cudaMemcpyKind)kind));
        SHOW(cudaMemcpy2D(device, 16, host, 16, 16, 2, (cudaMemcpyKind)kind));
        SHOW(cudaMemcpyToSymbol(table, host, 16, 0, (cudaMemcpyKind)kind));
        SHOW(cudaMemcpyFromSymbol(host, table, 16, 0, (cudaMemcpyKind)kind));
    }
    SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device + 1, host, sizeof host, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(device, 8, host, 16, 16, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(device, 8, host, 8, 16, 1, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(device, 0, host, 0, 16, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(device, 4096, host, 16, 16, 2, cudaMemcpyHostToDevice));
    cudaMemcpy3DParms box = {};
    box.srcPtr = {host, 8, 8, 2}, box.dstPtr = {device, 16, 16, 2}, box.extent = {16, 2, 2};
    box.kind = cudaMemcpyHostToDevice;
    SHOW(cudaMemcpy3D(&box));
    box.srcPtr = {host, 16, 16, 1};
    SHOW(cudaMemcpy3D(&box));
    SHOW(cudaMemset(nullptr, 0, 0));
    SHOW(cudaMemset(host, 0, 4));
    SHOW(cudaMemset(pinned, 0, 4));
    SHOW(cudaMemset(device + 1, 0, sizeof host));
    SHOW(cudaMemset2D(device, 8, 0, 16, 2));
    SHOW(cudaMemset2D(device, 8, 0, 16, 1));
    SHOW(cudaMemcpyToSymbol(constants, host, 20));
    SHOW(cudaMemcpyToSymbol(constants, host, 4, 16));
    SHOW(cudaMemcpyToSymbol(host, other, 4));
    SHOW(cudaMemcpyToSymbol(host, other, 0));
    SHOW(cudaGetSymbolSize(&size, table)), VALUE(size);
    SHOW(cudaGetSymbolAddress((void **)&result, host));
    SHOW(cudaMemcpyFromSymbol(&number, counter, 4)), VALUE(number);
}

static std::atomic<bool> released;

static void wait_for_release(void *)
{
    while (!released)
        std::this_thread::yield();
}

static void streams()
{
    float milliseconds;
    cudaEvent_t untimed;
    cudaStream_t urgent;
    SHOW(cudaStreamCreateWithFlags(&urgent, 8));
    SHOW(cudaStreamCreateWithPriority(&urgent, 0, -100));
    SHOW(cudaStreamGetPriority(urgent, &number)), VALUE(number);
    SHOW(cudaStreamDestroy(nullptr));
    SHOW(cudaEventCreateWithFlags(&untimed, 0x80));
    SHOW(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    SHOW(cudaEventQuery(event));
    SHOW(cudaEventSynchronize(event));
    SHOW(cudaEventElapsedTime(&milliseconds, event, later));
    SHOW(cudaEventRecord(nullptr));
    SHOW(cudaEventDestroy(nullptr));
    SHOW(cudaStreamWaitEvent(stream, nullptr));
    SHOW(cudaLaunchHostFunc(stream, nullptr, nullptr));
    SHOW(cudaEventRecord(event, stream));
    SHOW(cudaEventRecord(untimed, stream));
    SHOW(cudaLaunchHostFunc(stream, wait_for_release, nullptr));
    SHOW(cudaEventRecord(later, stream));
    SHOW(cudaGetLastError());
    SHOW(cudaStreamQuery(stream));
    SHOW(cudaEventQuery(later));
    SHOW(cudaEventElapsedTime(&milliseconds, event, later));
    SHOW(cudaGetLastError());
    SHOW(cudaStreamQuery(branch));
    SHOW(cudaStreamQuery(nullptr));
    released = true;
    SHOW(cudaStreamSynchronize(stream));
    SHOW(cudaEventElapsedTime(&milliseconds, event, later));
    SHOW(cudaEventElapsedTime(&milliseconds, event, untimed));
}

// What a call returns inside a capture, and what becomes of the capture.
#define CAPTURED(mode, ...)                                                       \
    do {                                                                          \
        cudaStreamBeginCapture(stream, cudaStreamCaptureMode##mode);              \
        printf("%s ", #mode), SHOW(__VA_ARGS__);                                  \
        printf("  %s\n", cudaGetErrorName(cudaStreamEndCapture(stream, &graph))); \
    } while (0)

static cudaError_t on_another_thread(cudaError_t (*call)())
{
    cudaError_t status;
    std::thread([&] { status = call(); }).join();
    return status;
}

static cudaError_t allocate()
{
    return cudaMalloc(&result, 4);
}

static cudaError_t end_capture()
{
    return cudaStreamEndCapture(stream, &graph);
}

static void ignore(cudaStream_t, cudaError_t, void *)
{
}

static void capture()
{
    store<<<1, 1>>>(device, 0);
    cudaEventRecord(later, branch);
    cudaDeviceSynchronize();
    SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamEndCapture(stream, &graph));
    CAPTURED(Global, cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CAPTURED(Global, cudaStreamSynchronize(stream));
    CAPTURED(Relaxed, cudaStreamQuery(stream));
    CAPTURED(Global, cudaStreamSynchronize(branch));
    CAPTURED(Global, cudaStreamQuery(branch));
    CAPTURED(Relaxed, cudaStreamSynchronize(branch));
    CAPTURED(Relaxed, cudaStreamSynchronize(nullptr));
    CAPTURED(Relaxed, cudaDeviceSynchronize());
    CAPTURED(Global, allocate());
    CAPTURED(Relaxed, allocate());
    CAPTURED(Global, cudaFree(result));
    CAPTURED(Global, cudaFree(nullptr));
    CAPTURED(Global, cudaMallocHost(&result, 4));
    CAPTURED(Global, cudaMallocAsync(&result, 4, branch));
    CAPTURED(Global, on_another_thread(allocate));
    CAPTURED(ThreadLocal, on_another_thread(allocate));
    CAPTURED(Global, cudaMemcpy(device, host, 4, cudaMemcpyHostToDevice));
    CAPTURED(Global, cudaMemset(device, 0, 4));
    CAPTURED(Global, cudaMemcpyAsync(device, host, 4, cudaMemcpyHostToDevice, stream));
    CAPTURED(Global, cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost, stream));
    CAPTURED(Global, (cudaGetLastError(), store<<<1, 1>>>(device, 0), cudaGetLastError()));
    CAPTURED(Global, (cudaGetLastError(), store<<<0, 1, 0, stream>>>(device, 0), cudaGetLastError()));
    CAPTURED(Global, (cudaStreamQuery(stream), cudaMemsetAsync(device, 0, 4, stream)));
    CAPTURED(Global, cudaEventQuery(later));
    CAPTURED(Global, cudaEventSynchronize(later));
    CAPTURED(Global, cudaStreamWaitEvent(stream, later));
    CAPTURED(Relaxed, (cudaEventRecord(event, stream), cudaEventQuery(event)));
    CAPTURED(Relaxed, (cudaEventRecord(event, stream), cudaEventSynchronize(event)));
    CAPTURED(Global, (cudaEventRecord(event, stream), cudaStreamWaitEvent(branch, event)));
    CAPTURED(Global, (cudaEventRecord(event, stream), cudaStreamWaitEvent(branch, event),
                      cudaMemsetAsync(device, 0, 4, branch)));
    SHOW(cudaEventQuery(event));
    SHOW(cudaStreamWaitEvent(branch, event));
    CAPTURED(Global, (cudaEventRecord(event, stream), cudaStreamWaitEvent(branch, event),
                      cudaStreamEndCapture(branch, &graph)));
    CAPTURED(Global, cudaStreamAddCallback(stream, ignore, nullptr, 0));
    CAPTURED(Global, cudaFreeAsync(device, stream));
    CAPTURED(Global, on_another_thread(end_capture));
    CAPTURED(Relaxed, on_another_thread(end_capture));
    cudaStream_t blocking = stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    CAPTURED(Global, cudaMemcpy(device, host, 4, cudaMemcpyHostToDevice));
    CAPTURED(Global, cudaMemset(device, 0, 4));
    cudaStreamDestroy(blocking);
}

static cudaGraph_t captured(void (*kernel)(int *, int), int launches)
{
    cudaGraph_t made;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < launches; i++)
        kernel<<<1, 1, 0, stream>>>(managed, 7);
    cudaStreamEndCapture(stream, &made);
    return made;
}

static void graphs()
{
    cudaGraphExecUpdateResultInfo info;
    cudaGraphNode_t nodes[2];
    SHOW(cudaGraphLaunch(nullptr, stream));
    SHOW(cudaGraphDestroy(nullptr));
    SHOW(cudaGraphExecDestroy(nullptr));
    SHOW(cudaGraphInstantiate(&exec, nullptr, 0));
    SHOW(cudaGraphInstantiate(&exec, captured(store, 2), 0));
    SHOW(cudaGraphExecUpdate(exec, captured(store, 3), &info)), VALUE(info.result);
    SHOW(cudaGraphExecUpdate(exec, captured(add, 2), &info)), VALUE(info.result);
    CAPTURED(Global, cudaGraphLaunch(exec, stream));

    cudaGraphCreate(&graph, 0);
    cudaGraphAddEmptyNode(&nodes[0], graph, nullptr, 0);
    cudaGraphAddEmptyNode(&nodes[1], graph, nodes, 1);
    SHOW(cudaGraphAddDependencies(graph, &nodes[0], &nodes[1], nullptr, 1));
    SHOW(cudaGraphAddDependencies(graph, &nodes[1], &nodes[0], nullptr, 1));
    SHOW(cudaGraphInstantiate(&exec, graph, 0));

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    SHOW(cudaMallocAsync(&result, 64, stream));
    cudaStreamEndCapture(stream, &graph);
    SHOW(cudaGraphInstantiate(&exec, graph, 0));
    SHOW(cudaGraphLaunch(exec, stream));
    SHOW(cudaGraphLaunch(exec, stream));
    SHOW(cudaFreeAsync(result, stream));
    SHOW(cudaGraphLaunch(exec, stream));
    SHOW(cudaStreamSynchronize(stream));
    SHOW(cudaFree(result));
}

static void functions()
{
    cudaFuncAttributes attributes;
    void *arguments[] = {&device, &number};
    SHOW(cudaLaunchKernel((void *)functions, 1, 1, arguments));
    SHOW(cudaLaunchKernel((void *)nullptr, 1, 1, arguments));
    SHOW(cudaLaunchKernel((void *)store, 1, 1, nullptr));
    SHOW(cudaLaunchKernel((void *)store, 1, 1, arguments, 1ULL << 33));
    SHOW(cudaFuncGetAttributes(&attributes, (void *)functions));
    SHOW(cudaFuncGetAttributes(&attributes, store));
    VALUE(attributes.maxThreadsPerBlock), VALUE(attributes.ptxVersion), VALUE(attributes.binaryVersion);
    VALUE(attributes.maxDynamicSharedSizeBytes), VALUE(attributes.preferredShmemCarveout);
    VALUE(attributes.constSizeBytes);
    SHOW(cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, 228 << 10));
    SHOW(cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10));
    SHOW(cudaFuncSetAttribute(store, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
    for (int threads : {0, 32, 96, 1024, 2048})
        number = -1, SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, add, threads, 0)),
        VALUE(number);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, add, 32, 64 << 10)), VALUE(number);
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, store, 4, 128)), VALUE(size);
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, add, 1, 128)), VALUE(size);
}

static void sticky()
{
    cudaDeviceProp properties;
    store<<<1, 1>>>(nullptr, 0);
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaMalloc(&result, 4));
    SHOW(cudaMallocHost(&result, 4));
    SHOW(cudaFree(device));
    SHOW(cudaFree(nullptr));
    SHOW(cudaFreeHost(pinned));
    SHOW(cudaGetDevice(&number));
    SHOW(cudaSetDevice(0));
    SHOW(cudaGetDeviceProperties(&properties, 0));
    SHOW(cudaMemGetInfo(&size, &size));
    SHOW(cudaEventQuery(event));
    SHOW(cudaEventDestroy(event));
    SHOW(cudaStreamQuery(stream));
    SHOW(cudaStreamDestroy(stream));
    SHOW(cudaStreamCreate(&stream));
    SHOW((cudaGetLastError(), store<<<1, 1>>>(device, 0), cudaGetLastError()));
    SHOW(cudaDeviceReset());
    SHOW(cudaGetLastError());
}

static void reset()
{
    host[0] = 5;
    cudaMemcpyToSymbol(table, host, 4);
    cudaDeviceSetLimit(cudaLimitStackSize, 4096);
    cudaSetDevice(64);
    SHOW(cudaDeviceReset());
    SHOW(cudaGetLastError());
    SHOW(cudaFree(device));
    SHOW(cudaMemcpyFromSymbol(host, table, 4)), VALUE(host[0]);
    SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize)), VALUE(size);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)();
    } topics[] = {{"devices", devices}, {"memory", memory},       {"copies", copies},
                  {"streams", streams}, {"capture", capture},     {"graphs", graphs},
                  {"sticky", sticky},   {"functions", functions}, {"reset", reset}};
    setvbuf(stdout, nullptr, _IOLBF, 0);
    cudaMalloc(&device, sizeof host);
    cudaMallocHost(&pinned, sizeof host);
    cudaMallocManaged(&managed, sizeof host);
    cudaStreamCreate(&stream), cudaStreamCreate(&branch);
    cudaEventCreate(&event), cudaEventCreate(&later);
    for (auto &topic : topics)
        if (argc == 2 && !strcmp(argv[1], topic.name))
            return topic.run(), 0;
    return 2;
}
