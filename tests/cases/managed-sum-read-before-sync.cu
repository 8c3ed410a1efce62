// Reads a __managed__ total that a kernel accumulates, without waiting for the kernel.
// expect: stream-race
// hardware: cpu-only
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__managed__ float total;

__global__ void accumulate() {
  atomicAdd(&total, 1.0f);  // <- here
}

int main() {
  total = 0;
  accumulate<<<4, 64>>>();
#ifdef FIXED
  CHECK(cudaDeviceSynchronize());
#endif
  bool good = total == 256;  // <- here
  puts(good ? "ok" : "wrong");
  return !good;
}
