// Each thread leaves an iteration when its own value has converged, and skips the barrier that the others still use.
// expect: barrier-divergence
// hardware: skip
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int steps[64], slowest;

__global__ void halve() {
  int value = threadIdx.x + 1, count = 0;
#ifdef FIXED
  while (__syncthreads_or(value > 1)) {
    if (value > 1) value /= 2, count++;
  }
#else
  while (value > 1) {
    value /= 2, count++;
    __syncthreads();  // <- here
  }
#endif
  steps[threadIdx.x] = count;
  __syncthreads();  // <- here
  if (threadIdx.x == 0) slowest = steps[63];
}

int main() {
  halve<<<1, 64>>>();
  CHECK(cudaDeviceSynchronize());
  const bool ok = slowest == 6;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
