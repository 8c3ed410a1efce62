// Counts into one global total with atomicAdd_block, which is atomic only within each block.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ unsigned long long total;

__global__ void count_odd() {
  if (threadIdx.x % 2 == 0) return;
#ifdef FIXED
  atomicAdd(&total, 1);
#else
  atomicAdd_block(&total, 1);  // <- here
#endif
}

int main() {
  count_odd<<<4, 64>>>();
  CHECK(cudaDeviceSynchronize());
  const bool ok = total == 128;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
