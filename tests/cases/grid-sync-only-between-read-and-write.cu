// Rotates an array in place, step by step, with a grid.sync() between each step's reads and writes but none before the next step's reads.
// expect: data-race
#include <cooperative_groups.h>
#include <cstdio>

constexpr int BLOCKS = 6, THREADS = 32, N = BLOCKS * THREADS, STEPS = 3;
__device__ int ring[N];

__global__ void rotate()
{
    auto grid = cooperative_groups::this_grid();
    int i = grid.thread_rank();
    for (int step = 0; step < STEPS; step++) {
        int next = ring[(i + THREADS) % N]; // <- here
        grid.sync();
        ring[i] = next + i; // <- here
#ifdef FIXED
        grid.sync();
#endif
    }
}

int main()
{
    int first = -1;
    cudaLaunchCooperativeKernel((void *)rotate, BLOCKS, THREADS, nullptr);
    cudaMemcpyFromSymbol(&first, ring, sizeof first);
    puts(first == 3 * THREADS ? "ok" : "wrong");
    return first != 3 * THREADS;
}
