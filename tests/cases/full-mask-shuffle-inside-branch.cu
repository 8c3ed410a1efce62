// Only the lanes that hold an item call a shuffle with the full mask, while the rest wait at the block's barrier.
// expect: warp-mask
// hardware: skip
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int out[64];

__global__ void share_first(int n) {
  __shared__ int first[64];
  const int t = threadIdx.x;
#ifdef FIXED
  const unsigned mask = __ballot_sync(0xffffffff, t < n);
#else
  const unsigned mask = 0xffffffff;
#endif
  first[t] = 0;
  if (t < n) first[t] = __shfl_sync(mask, t + 1, 0);  // <- here
  __syncthreads();
  out[t] = first[63 - t];
}

int main() {
  share_first<<<1, 64>>>(40);
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 40; i++) ok &= out[63 - i] == i / 32 * 32 + 1;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
