// Enough blocks to keep every core busy take turns at one acquire/release lock.
// expect: clean
#include <cstdio>
#include <cuda/atomic>

constexpr int BLOCKS = 30000;
__device__ int lock, count;

__global__ void tally()
{
    cuda::atomic_ref<int, cuda::thread_scope_device> held(lock);
    while (held.exchange(1, cuda::memory_order_acquire))
        ;
    count++;
    held.store(0, cuda::memory_order_release);
}

int main()
{
    int total = 0;
    tally<<<BLOCKS, 1>>>();
    cudaMemcpyFromSymbol(&total, count, sizeof total);
    puts(total == BLOCKS ? "ok" : "wrong");
    return total != BLOCKS;
}
