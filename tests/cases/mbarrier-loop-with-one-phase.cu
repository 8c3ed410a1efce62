// Passes values round a block through a cuda::barrier, but refills the slots without waiting until they have been read.
// expect: data-race
#include <cstdio>
#include <cuda/barrier>

#pragma nv_diag_suppress static_var_with_dynamic_init
constexpr int THREADS = 64, STEPS = 4;
__device__ int totals[THREADS];

__global__ void exchange()
{
    __shared__ int slots[THREADS];
    __shared__ cuda::barrier<cuda::thread_scope_block> filled;
    int t = threadIdx.x, total = 0;
    if (t == 0)
        init(&filled, THREADS);
    __syncthreads();
    for (int step = 0; step < STEPS; step++) {
        slots[t] = step + t; // <- here
        filled.arrive_and_wait();
        total += slots[(t + 32) % THREADS]; // <- here
#ifdef FIXED
        filled.arrive_and_wait();
#endif
    }
    totals[t] = total;
}

int main()
{
    int first = 0;
    exchange<<<1, THREADS>>>();
    cudaMemcpyFromSymbol(&first, totals, sizeof first);
    puts(first == 134 ? "ok" : "wrong");
    return first != 134;
}
