// One thread polls a flag before the block's barrier, and the thread that raises it does so only after that barrier.
// expect: deadlock
// hardware: skip
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__device__ int flag;
__managed__ int seen;

__global__ void wait_then_meet() {
#ifdef FIXED
  if (threadIdx.x == 32) atomicExch(&flag, 1);
#endif
  if (threadIdx.x == 0) {
    while (!atomicOr(&flag, 0)) {}  // <- here
    seen = 1;
  }
  __syncthreads();
#ifndef FIXED
  if (threadIdx.x == 32) atomicExch(&flag, 1);
#endif
}

int main() {
  wait_then_meet<<<1, 64>>>();
  CHECK(cudaDeviceSynchronize());
  const bool ok = seen == 1;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
