// Broadcasts each warp's last value from lane 31, but the block ends in a warp of 16 threads.
// expect: warp-mask
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int last_of_warp[48];

__global__ void broadcast_last() {
  const int lanes = min(32, blockDim.x - threadIdx.x / 32 * 32);
  const unsigned mask = 0xffffffffu >> (32 - lanes);
#ifdef FIXED
  const int source = lanes - 1;
#else
  const int source = 31;
#endif
  const int last = __shfl_sync(mask, threadIdx.x, source);  // <- here
  last_of_warp[threadIdx.x] = 2 * last + 1;
}

int main() {
  broadcast_last<<<1, 48>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 48; i++) ok &= last_of_warp[i] == (i < 32 ? 63 : 95);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
