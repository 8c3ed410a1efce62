// A producer warp and a consumer warp pass a buffer back and forth over two named barriers, while a third warp stays out.
// expect: clean
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__device__ void arrive(int barrier, int threads) { asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory"); }
__device__ void meet(int barrier, int threads) { asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory"); }

enum { FULL = 1, EMPTY = 2 };
__managed__ int totals[32];

__global__ void stream_rounds(int rounds) {
  __shared__ int buffer[32];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  int total = 0;
  for (int round = 0; round < rounds; round++) {
    if (warp == 0) {
      if (round) meet(EMPTY, 64);
      buffer[lane] = round + lane;
      arrive(FULL, 64);
    } else if (warp == 1) {
      meet(FULL, 64);
      total += buffer[31 - lane];
      if (round + 1 < rounds) arrive(EMPTY, 64);
    }
  }
  __syncthreads();
  if (warp == 1) totals[lane] = total;
}

int main() {
  stream_rounds<<<1, 96>>>(5);
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 32; i++) ok &= totals[i] == 10 + 5 * (31 - i);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
