// Control flow and waiting on the CPU device. Usage: control MODE. Prints "ok" or "wrong".
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/resource.h>

constexpr int THREADS = 96;
__managed__ int results[THREADS], counter;

struct Triple { int values[3]; };

__host__ __device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__host__ __device__ __noinline__ Triple rotate(Triple t, int by) { return {{t.values[by % 3], t.values[(by + 1) % 3], t.values[(by + 2) % 3]}}; }
__host__ __device__ __noinline__ void bump(int *callers_local, int depth) { depth ? bump(callers_local, depth - 1) : (void)++*callers_local; }
__host__ __device__ int twice(int x) { return 2 * x; }
__host__ __device__ int square(int x) { return x * x; }

__host__ __device__ int wander(int t)
{
    int (*const functions[])(int) = {twice, square, fibonacci};
    int sum = functions[t % 3](t % 11);
    for (int i = 0; i < t % 7; i++) {
        switch ((t + i) % 6) {
        case 0: continue;
        case 1: sum += rotate({{sum, i, t}}, t).values[1]; break;
        case 2: bump(&sum, i); break;
        case 3: if (t > 80) return -sum; break;
        case 4: sum ^= 5; break;
        default: sum *= 3;
        }
    }
    return sum;
}

__global__ void diverge() { results[threadIdx.x] = wander(threadIdx.x); }

__device__ __noinline__ int neighbours(int value) { return __shfl_xor_sync(~0u, value, 1); }

// The two halves of each pair reach the shuffle by different paths.
__global__ void meet()
{
    int t = threadIdx.x;
    results[t] = t % 2 ? neighbours(fibonacci(t % 5) * 0 + t) : neighbours(t) + 0 * fibonacci(3);
}

// Each block waits for the one after it, so all must be resident at once.
__global__ void relay()
{
    if (threadIdx.x == 0) {
        while (atomicAdd(&counter, 0) != gridDim.x - 1 - blockIdx.x)
            ;
        atomicAdd(&counter, 1);
    }
}

// Every word is written, and read by several threads, which is the most that the race check has to remember.
__global__ void smooth(float *values)
{
    float *own = values + blockIdx.x * (size_t)blockDim.x;
    own[threadIdx.x] = 1;
    __syncthreads();
    if (own[threadIdx.x] + own[threadIdx.x ^ 1] + own[threadIdx.x ^ 64] != 3)
        counter = 1;
}

static long peak_kilobytes()
{
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

// Prints how much the process grows, in percent of the memory that the kernel touches in a huge buffer.
static bool measure_shadow()
{
    const size_t n = 32 << 20;
    float *values;
    if (cudaMalloc(&values, 4ull << 30))
        return false;
    cudaMemset(values, 0, n * sizeof *values);
    long before = peak_kilobytes();
    smooth<<<n / 256, 256>>>(values);
    smooth<<<n / 256, 256>>>(values);
    printf("%ld\n", 100 * (peak_kilobytes() - before) / (long)(n * sizeof *values >> 10));
    return cudaDeviceSynchronize() == cudaSuccess && !counter;
}

int main(int, char **argv)
{
    bool ok = true;
    if (!strcmp(argv[1], "diverge") || !strcmp(argv[1], "meet")) {
        bool meets = !strcmp(argv[1], "meet");
        (meets ? meet : diverge)<<<1, THREADS>>>();
        cudaDeviceSynchronize();
        for (int t = 0; t < THREADS; t++)
            ok &= results[t] == (meets ? t ^ 1 : wander(t));
    } else if (!strcmp(argv[1], "relay")) {
        relay<<<200, 64>>>();
        cudaDeviceSynchronize();
        ok = counter == 200;
    } else {
        ok = measure_shadow();
    }
    ok &= cudaDeviceSynchronize() == cudaSuccess;
    puts(ok ? "ok" : "wrong");
    return !ok;
}
