// Only the lanes that hold an item call __syncwarp with the full mask, while the rest wait at the block's barrier.
// expect: barrier-divergence
// hardware: skip
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int reversed[32];

__global__ void reverse(int n) {
  __shared__ int items[32], result[32];
  const int lane = threadIdx.x;
  items[lane] = lane;
  result[lane] = -1;
#ifdef FIXED
  __syncwarp();
#endif
  if (lane < n) {
#ifndef FIXED
    __syncwarp();  // <- here
#endif
    result[lane] = items[n - 1 - lane];
  }
  __syncthreads();  // <- here
  reversed[lane] = result[lane];
}

int main() {
  reverse<<<1, 32>>>(20);
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 20; i++) ok &= reversed[i] == 19 - i;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
