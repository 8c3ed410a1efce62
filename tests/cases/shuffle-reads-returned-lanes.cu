// Lanes past the end return early, and the rest sum with shuffles that read from them.
// expect: warp-mask
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int values[32], total;

__global__ void sum(int n) {
#ifdef FIXED
  int value = threadIdx.x < n ? values[threadIdx.x] : 0;
#else
  if (threadIdx.x >= n) return;
  int value = values[threadIdx.x];
#endif
  for (int d = 16; d; d /= 2) value += __shfl_down_sync(0xffffffff, value, d);  // <- here
  if (threadIdx.x == 0) total = value;
}

int main() {
  for (int i = 0; i < 32; i++) values[i] = i;
  sum<<<1, 32>>>(20);
  CHECK(cudaDeviceSynchronize());
  const bool ok = total == 190;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
