// Shapes of device code that the instrumenter treats in different ways. The argument picks one. A mode that
// ends in `-bug` goes wrong on the line that bears its name; the others check their own results.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_pipeline.h>
#include <vector>

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("wrong at line %d\n", __LINE__), exit(2)))
#define CHECK(call) REQUIRE((call) == cudaSuccess)

constexpr int N = 64;

static int *ramp(int count = N)
{
    std::vector<int> values(count);
    for (int i = 0; i < count; i++)
        values[i] = i;
    int *buffer;
    CHECK(cudaMalloc(&buffer, count * sizeof(int)));
    CHECK(cudaMemcpy(buffer, values.data(), count * sizeof(int), cudaMemcpyHostToDevice));
    return buffer;
}

template <typename T> static T at(const T *buffer, int index)
{
    T value;
    CHECK(cudaMemcpy(&value, buffer + index, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

// Addresses that depend on loads, and an accumulator that a repeated segment must not add to twice.
__global__ void gather(const int *indexes, const int *values, int *out, int shift)
{
    int sum = 0;
#pragma unroll 4
    for (int i = 0; i < N; i++)
        sum += values[indexes[i] + shift]; // gather-bug
    out[threadIdx.x] += sum;
}

static void run_gather(bool bug)
{
    int *out = ramp();
    gather<<<1, 1>>>(ramp(), ramp(), out, bug ? 2 : 0);
    REQUIRE(at(out, 0) == N * (N - 1) / 2 - bug); // a skipped load gives zero
}

// One base register with several offsets, of which only the last is wrong.
__global__ void triple(int *out)
{
    int *mine = out + 3 * threadIdx.x;
    mine[0] += 1;
    mine[1] += 1;
    mine[2] += 1; // merged-bug
}

static void run_merged(bool bug)
{
    int *out = ramp(bug ? 95 : 96);
    triple<<<1, 32>>>(out);
    REQUIRE(at(out, 93) == 94 && at(out, 94) == 95);
}

__global__ void through_rows(int **rows, int row_count, int length)
{
    for (int row = 0; row < row_count; row++)
        for (int i = threadIdx.x; i < length; i += blockDim.x)
            rows[row][i] += row; // loaded-bug
}

static void run_loaded(bool bug)
{
    int *rows[3] = {ramp(4 * N), ramp(bug ? N : 4 * N), ramp(4 * N)}, **table;
    CHECK(cudaMalloc(&table, sizeof rows));
    CHECK(cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice));
    through_rows<<<1, 32>>>(table, 3, 4 * N);
    REQUIRE(at(rows[2], 5) == 7 && at(rows[1], 5) == 6);
}

__global__ void ping_pong(int *a, int *b, int rounds, int shift)
{
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        b[threadIdx.x + shift] = a[threadIdx.x] + 1; // swapped-bug
        int *other = a;
        a = b;
        b = other;
    }
}

static void run_swapped(bool bug)
{
    int *a = ramp();
    ping_pong<<<1, N>>>(a, ramp(), 4, bug);
    REQUIRE(at(a, 9) == 13 || bug);
}

__constant__ int weights[8] = {1, 2, 3, 4, 5, 6, 7, 8};
__device__ int counters[16], *counters_end = counters + 16;
__managed__ int total;

__global__ void use_variables(int weight_mask, int counter_mask)
{
    int weight = weights[threadIdx.x & weight_mask]; // constant-bug
    counters[threadIdx.x & counter_mask] = weight; // variable-bug
    atomicAdd(&total, weight);
    __syncthreads();
    if (threadIdx.x == 0)
        counters_end[-1] += 100;
}

static void run_variables(int weight_mask, int counter_mask)
{
    int last;
    total = 1000;
    use_variables<<<1, 32>>>(weight_mask, counter_mask);
    CHECK(cudaMemcpyFromSymbol(&last, counters, sizeof last, 15 * sizeof last));
    REQUIRE(weight_mask > 7 || counter_mask > 15 || (total == 1000 + 4 * 36 && last == 108));
}

__device__ __noinline__ void poke(int *place, int index)
{
    place[index] += 1; // callee-bug
}

__global__ void poke_everywhere(int *global, int far)
{
    __shared__ int tile[N];
    int own[4] = {};
    tile[threadIdx.x] = 0;
    poke(tile, threadIdx.x);
    poke(own, threadIdx.x % 4);
    poke(global, threadIdx.x + far); // the caller
    global[threadIdx.x] += tile[threadIdx.x] + own[threadIdx.x % 4];
}

static void run_callee(bool bug)
{
    int *global = ramp();
    poke_everywhere<<<1, N>>>(global, bug ? 4 * N : 0);
    REQUIRE(at(global, 7) == 10 - bug);
}

__global__ void copy_ahead(const int *in, int *out, int count, bool fills)
{
    __shared__ int tile[N];
    int i = threadIdx.x;
    if (fills && i >= count)
        __pipeline_memcpy_async(&tile[i], &in[i], sizeof(int), sizeof(int));
    else
        __pipeline_memcpy_async(&tile[i], &in[i], sizeof(int)); // async-bug
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[i] = tile[i];
}

static void run_async(bool bug)
{
    int *out = ramp();
    copy_ahead<<<1, N>>>(ramp(40), out, 40, !bug);
    REQUIRE(at(out, 39) == 39 && (bug || at(out, 40) == 0));
}

enum heap_fault { HEAP_RIGHT, HEAP_OVERRUN, HEAP_STALE, HEAP_TWICE, HEAP_INTERIOR, HEAP_HOSTS };

__global__ void use_heap(int *out, int length, heap_fault fault)
{
    volatile int *block = (int *)malloc(length * sizeof(int));
    for (int i = 0; i < length + (fault == HEAP_OVERRUN); i++)
        block[i] = i; // heap-overrun-bug
    out[threadIdx.x] = block[length - 1];
    free(fault == HEAP_HOSTS ? out : (int *)block + (fault == HEAP_INTERIOR)); // heap-interior-bug heap-hosts-bug
    if (fault == HEAP_STALE)
        out[threadIdx.x] = block[1]; // heap-stale-bug
    if (fault == HEAP_TWICE)
        free((int *)block); // heap-twice-bug
}

static void run_heap(heap_fault fault)
{
    int *out = ramp();
    for (int round = 0; round < (fault ? 1 : 40); round++) // more than the heap holds at once
        use_heap<<<1, 8>>>(out, fault ? 12 : 16384, fault);
    REQUIRE(at(out, 3) == (fault == HEAP_STALE ? 0 : fault ? 11 : 16383));
}

__global__ void add_one(int *values)
{
    values[threadIdx.x] += 1; // node-bug
}

__global__ void add_one_behind(int **holder)
{
    (*holder)[threadIdx.x] += 1; // ordered-bug
}

static void run_node(bool bug)
{
    int *first = ramp(), *second = ramp(bug ? N - 1 : N);
    void *arguments[] = {&first};
    cudaKernelNodeParams given = {(void *)add_one, 1, N, 0, arguments}, returned;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t exec;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &given));
    CHECK(cudaGraphKernelNodeGetParams(node, &returned));
    REQUIRE(returned.func == given.func && *(int **)returned.kernelParams[0] == first);
    CHECK(cudaGraphInstantiate(&exec, graph));
    CHECK(cudaGraphLaunch(exec, 0));
    arguments[0] = &second;
    CHECK(cudaGraphExecKernelNodeSetParams(exec, node, &given));
    REQUIRE(at(first, 3) == 4);
    CHECK(cudaFree(first));
    CHECK(cudaGraphLaunch(exec, 0));
    REQUIRE(at(second, 3) == 4);
}

// Each kernel is still queued when its buffer is freed and the next one is allocated.
static void run_ordered(bool bug)
{
    int **holder, *buffer;
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaMalloc(&holder, sizeof buffer));
    for (int round = 0; round < 50; round++) {
        CHECK(cudaMallocAsync(&buffer, (N + round) * sizeof(int), stream));
        CHECK(cudaMemcpyAsync(holder, &buffer, sizeof buffer, cudaMemcpyHostToDevice, stream));
        add_one_behind<<<1, N + round, 0, stream>>>(holder);
        CHECK(cudaFreeAsync(buffer, stream));
    }
    if (bug)
        add_one_behind<<<1, N, 0, stream>>>(holder);
}

// The kernel's first launch, and so its instrumenting, falls inside the capture.
static void run_capture()
{
    int *values = ramp(), *scratch;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&scratch, N * sizeof(int), stream));
    add_one<<<1, N, 0, stream>>>(scratch);
    add_one<<<1, N, 0, stream>>>(values);
    CHECK(cudaFreeAsync(scratch, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph));
    for (int round = 0; round < 3; round++)
        CHECK(cudaGraphLaunch(exec, stream));
    REQUIRE(at(values, 1) == 4);
}

static void run_reset()
{
    for (int round = 0; round < 2; round++) {
        run_loaded(false);
        CHECK(cudaFree(ramp()));
        CHECK(cudaDeviceReset());
    }
}

// The bug is in one launch of many, and nothing waits for it until it is long past.
static void run_buried()
{
    int *values = ramp(3 * N), *small = ramp(95);
    for (int round = 0; round < 9000; round++)
        triple<<<1, 32>>>(round == 5 ? small : values);
}

static void run_queries()
{
    size_t stack_bytes;
    int *managed;
    cudaFuncAttributes before, after;
    cudaPointerAttributes freed;
    CHECK(cudaFuncGetAttributes(&before, triple));
    run_merged(false);
    CHECK(cudaFuncGetAttributes(&after, triple));
    REQUIRE(before.numRegs == after.numRegs && after.localSizeBytes == before.localSizeBytes);
    CHECK(cudaDeviceGetLimit(&stack_bytes, cudaLimitStackSize));
    REQUIRE(stack_bytes == 1024);
    int *large = ramp(1 << 22);
    CHECK(cudaFree(large));
    CHECK(cudaPointerGetAttributes(&freed, large));
    REQUIRE(freed.type == cudaMemoryTypeUnregistered);
    CHECK(cudaMallocManaged(&managed, 1000));
    CHECK(cudaStreamAttachMemAsync(0, managed, 1000, cudaMemAttachGlobal));
}

// An index of 64 bits that was loaded might be the distance between two buffers, and here it is.
__global__ void hop(int *from, const long long *distance)
{
    from[*distance + threadIdx.x] += 1; // distance-bug
}

static void run_distance(bool bug)
{
    int *to = ramp(), *from = ramp();
    long long steps = bug ? -N : to - from, *distance;
    CHECK(cudaMalloc(&distance, sizeof steps));
    CHECK(cudaMemcpy(distance, &steps, sizeof steps, cudaMemcpyHostToDevice));
    hop<<<1, N>>>(from, distance);
    REQUIRE(at(to, 3) == 4 - bug);
}

// Large enough for a twin of its own, which must get the attribute that was set on the original.
__global__ void smooth(int *values, int shift)
{
    extern __shared__ int window[];
    int sum = 0;
#pragma unroll
    for (int i = 0; i < 200; i++) {
        window[threadIdx.x + 100 * i + shift] = i; // large-bug
        sum += values[(threadIdx.x + i) % N];
    }
    __syncthreads();
    values[threadIdx.x] = sum + window[threadIdx.x + 500];
}

static void run_large(bool bug)
{
    const int bytes = (199 * 100 + N) * sizeof(int);
    int *values = ramp();
    CHECK(cudaFuncSetAttribute(smooth, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    smooth<<<1, N, bytes>>>(values, bug);
    REQUIRE(bug || at(values, 0) == 3 * N * (N - 1) / 2 + 28 + 5);
}

__global__ void flood(int *values, int rounds)
{
    for (int round = 0; round < rounds; round++)
        ((volatile int *)values)[N + (threadIdx.x + round) % 16] = round; // flood-bug
}

__global__ void overshoot(int *values, long long far)
{
    values[far + threadIdx.x] = 1; // far-bug
}

using operation = int (*)(int);
__device__ int twice(int x)
{
    return 2 * x;
}
__device__ int depth(int x)
{
    return x < 2 ? x : depth(x - 1) + depth(x - 2);
}
__device__ operation operations[3] = {twice, depth};

__global__ void dispatch(int *values, int choices)
{
    values[threadIdx.x] = operations[threadIdx.x % choices](values[threadIdx.x]); // call-bug
}

static void run_call(bool bug)
{
    int *values = ramp();
    dispatch<<<1, 12>>>(values, 2 + bug);
    REQUIRE(bug || (at(values, 10) == 20 && at(values, 11) == 89));
}

__device__ __noinline__ int peek(const int *place, int index)
{
    return place[index]; // local-bug passed-bug
}

__device__ __noinline__ int relay(const int *place, int index)
{
    int own[2] = {index, 1};
    return peek(place, index) * peek(own, 1);
}

// An index of 64 bits might be the distance to another array.
__device__ __noinline__ void mark(int *place, size_t index)
{
    place[index] = 1; // tile-bug
}

// A pointer to the end of one array may be the start of the next.
__device__ __noinline__ int last_before(const int *end)
{
    return end[-1];
}

__device__ __noinline__ int last_of(const int *start, int count)
{
    return last_before(start + count);
}

struct view {
    int *volatile cells;
};

__global__ void pass_arrays(int *out, int own_index, int tile_index, int view_shift)
{
    __shared__ int first[N], second[N], third[N];
    __shared__ view shown;
    extern __shared__ int dynamic[];
    int own[4] = {1, 2, 3, own_index}, i = threadIdx.x;
    first[i] = second[i] = third[i] = dynamic[i] = 2;
    shown.cells = second;
    __syncthreads();
    int sum = relay(own, own_index) + relay(first, tile_index) + peek(dynamic, i) + peek(third - 1, i + 1);
    sum += last_of(first, N) + last_of(second, N) + last_of(third, N) + last_of(own, 4);
    sum += shown.cells[i + view_shift]; // held-bug
    out[i] = sum;
}

static void run_passed(int own_index, int tile_index, int view_shift)
{
    int *out = ramp();
    pass_arrays<<<1, N, 16 * N * sizeof(int)>>>(out, own_index, tile_index, view_shift);
    REQUIRE(own_index != 3 || tile_index || view_shift || at(out, 5) == 20);
}

__global__ void mark_tile(int *out, int shift)
{
    __shared__ int tile[N], other[N];
    tile[threadIdx.x] = other[N - 1 - threadIdx.x] = 0;
    __syncthreads();
    mark(tile, threadIdx.x + shift);
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x] + other[threadIdx.x];
}

static void run_tile(bool bug)
{
    int *out = ramp();
    mark_tile<<<1, N, 1024>>>(out, bug); // with room after the arrays, so that nothing faults
    REQUIRE(at(out, 5) == 1);
}

// Every caller passes the same space, so the compiler knows that, but not which array.
__device__ __noinline__ int fetch_local(const int *place, int index)
{
    return place[index]; // spaced-bug
}

__device__ __noinline__ int fetch_shared(const int *place, int index)
{
    return place[index]; // window-bug
}

__global__ void pass_either(int *out, int local_index, int shared_index)
{
    __shared__ int left[N], right[N];
    int a[4] = {1, 2, 3, local_index}, b[4] = {5, 6, 7, shared_index};
    left[threadIdx.x] = 10;
    right[threadIdx.x] = 20;
    __syncthreads();
    out[threadIdx.x] = fetch_local(a, local_index) + fetch_local(b, 1) + fetch_shared(left, shared_index) +
                       fetch_shared(right, 1);
}

static void run_either(int local_index, int shared_index)
{
    int *out = ramp();
    pass_either<<<1, N, 1024>>>(out, local_index, shared_index);
    REQUIRE(at(out, 5) == (local_index ? 36 : shared_index ? 27 : 37));
}

__global__ void scale(int *values)
{
    values[threadIdx.x] *= weights[1]; // pinned-bug unpinned-bug lost-bug huge-bug
}

static void run_pinned(int count, bool is_freed)
{
    int *values;
    unsigned flags;
    CHECK(cudaMallocHost(&values, count * sizeof(int)));
    CHECK(cudaHostGetFlags(&flags, values));
    values[3] = 4;
    if (is_freed)
        CHECK(cudaFreeHost(values));
    scale<<<1, N>>>(values);
    if (is_freed)
        return;
    CHECK(cudaDeviceSynchronize());
    REQUIRE(values[3] == 8);
    CHECK(cudaFreeHost(values));
}

static void run_lost(bool by_reset)
{
    int *values;
    CHECK(cudaMalloc(&values, by_reset ? N * sizeof(int) : 300 << 20));
    CHECK(by_reset ? cudaDeviceReset() : cudaFree(values));
    scale<<<1, N>>>(values);
}

// Seven kernels run: two in each of three replays, and one in a fourth.
static void run_replays()
{
    int *values = ramp();
    void *arguments[] = {&values};
    cudaKernelNodeParams given = {(void *)add_one, 1, N, 0, arguments};
    cudaStream_t stream;
    cudaGraph_t inner, graph;
    cudaGraphNode_t node, child;
    cudaGraphExec_t exec;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add_one<<<1, N, 0, stream>>>(values);
    CHECK(cudaStreamEndCapture(stream, &inner));
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &given));
    CHECK(cudaGraphAddChildGraphNode(&child, graph, &node, 1, inner));
    CHECK(cudaGraphInstantiate(&exec, graph));
    for (int round = 0; round < 4; round++) {
        CHECK(cudaGraphNodeSetEnabled(exec, node, round < 3));
        CHECK(cudaGraphLaunch(exec, stream));
    }
    REQUIRE(at(values, 0) == 7);
}

__global__ void await(volatile int *flag)
{
    for (long long start = clock64(); !*flag && clock64() - start < 6000000000;)
        continue;
    *flag += 1;
}

// The query must not wait for a kernel that waits for the host.
static void run_waiting()
{
    int *flag;
    size_t free_bytes, total_bytes;
    CHECK(cudaMallocHost(&flag, sizeof *flag));
    CHECK(cudaFree(ramp(1 << 22)));
    *flag = 0;
    await<<<1, 1>>>(flag);
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    *(volatile int *)flag = 1;
    CHECK(cudaDeviceSynchronize());
    REQUIRE(*flag == 2);
}

int main(int, char **arguments)
{
    const char *mode = arguments[1];
    bool bug = strstr(mode, "-bug");
    auto is = [&](const char *stem) { return !strncmp(mode, stem, strlen(stem)); };
    const struct {
        const char *stem;
        void (*run)(bool bug);
    } modes[] = {
        {"gather", run_gather},
        {"merged", run_merged},
        {"loaded", run_loaded},
        {"swapped", run_swapped},
        {"constant", [](bool bug) { run_variables(bug ? 15 : 7, 15); }},
        {"variable", [](bool) { run_variables(7, 31); }},
        {"callee", run_callee},
        {"async", run_async},
        {"heap-overrun", [](bool bug) { run_heap(bug ? HEAP_OVERRUN : HEAP_RIGHT); }},
        {"heap-stale", [](bool) { run_heap(HEAP_STALE); }},
        {"heap-twice", [](bool) { run_heap(HEAP_TWICE); }},
        {"heap-interior", [](bool) { run_heap(HEAP_INTERIOR); }},
        {"heap-hosts", [](bool) { run_heap(HEAP_HOSTS); }},
        {"node", run_node},
        {"ordered", run_ordered},
        {"capture", [](bool) { run_capture(); }},
        {"reset", [](bool) { run_reset(); }},
        {"buried", [](bool) { run_buried(); }},
        {"queries", [](bool) { run_queries(); }},
        {"flood", [](bool) { flood<<<8, 128>>>(ramp(), 50); }},
        {"far", [](bool) { overshoot<<<1, 32>>>(ramp(), 1LL << 36); }},
        {"call", run_call},
        {"before", [](bool) { overshoot<<<1, 32>>>(ramp(), -32); }},
        {"distance", run_distance},
        {"large", run_large},
        {"local", [](bool bug) { run_passed(bug ? 40 : 3, 0, 0); }},
        {"passed", [](bool) { run_passed(3, 5 * N, 0); }},
        {"held", [](bool) { run_passed(3, 0, 4 * N); }},
        {"tile", run_tile},
        {"spaced", [](bool bug) { run_either(bug ? 9 : 0, 0); }},
        {"window", [](bool) { run_either(0, N); }},
        {"pinned", [](bool bug) { run_pinned(N - bug, false); }},
        {"unpinned", [](bool) { run_pinned(N, true); }},
        {"lost", [](bool) { run_lost(true); }},
        {"huge", [](bool) { run_lost(false); }},
        {"replays", [](bool) { run_replays(); }},
        {"waiting", [](bool) { run_waiting(); }},
    };
    for (const auto &candidate : modes)
        if (is(candidate.stem)) {
            candidate.run(bug);
            puts(cudaGetErrorName(cudaDeviceSynchronize()));
            return 0;
        }
    return 3;
}
