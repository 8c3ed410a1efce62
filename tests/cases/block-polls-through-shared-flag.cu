// One thread polls a flag for its whole block, through shared memory, but the kernel that should raise the flag is never launched.
// expect: deadlock
// hardware: skip
#include <cstdio>

__device__ int ready, served;

__global__ void raise_flag() { ready = 1; }

__global__ void serve()
{
    __shared__ int seen;
    for (bool may_start = false; !may_start;) {
        if (threadIdx.x == 0)
            seen = *(volatile int *)&ready; // <- here
        __syncthreads();
        may_start = seen;
        __syncthreads();
    }
    atomicAdd(&served, 1);
}

int main()
{
#ifdef FIXED
    raise_flag<<<1, 1>>>();
#endif
    int count = 0;
    serve<<<2, 64>>>();
    cudaMemcpyFromSymbol(&count, served, sizeof count);
    puts(count == 128 ? "ok" : "wrong");
    return count != 128;
}
