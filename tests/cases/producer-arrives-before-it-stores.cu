// A producer warp signals a named barrier first and fills the buffer afterwards.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__device__ void arrive(int barrier, int threads) { asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory"); }
__device__ void meet(int barrier, int threads) { asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory"); }

__managed__ int out[32];

__global__ void pass_on() {
  __shared__ int buffer[32];
  const int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
#ifndef FIXED
    arrive(1, 64);
#endif
    buffer[lane] = lane + 1;  // <- here
#ifdef FIXED
    arrive(1, 64);
#endif
  } else {
    meet(1, 64);
    out[lane] = buffer[lane];  // <- here
  }
}

int main() {
  pass_on<<<1, 64>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 32; i++) ok &= out[i] == i + 1;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
