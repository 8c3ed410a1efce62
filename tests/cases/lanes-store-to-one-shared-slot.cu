// Every lane of a warp stores its own partial sum in the warp's slot, although only lane 0 holds the total.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int total;

__global__ void sum_ranks() {
  __shared__ int per_warp[2];
  int sum = threadIdx.x;
  for (int d = 16; d; d /= 2) sum += __shfl_down_sync(0xffffffff, sum, d);
#ifdef FIXED
  if (threadIdx.x % 32 == 0)
#endif
    per_warp[threadIdx.x / 32] = sum;  // <- here
  __syncthreads();
  if (threadIdx.x == 0) total = per_warp[0] + per_warp[1];
}

int main() {
  sum_ranks<<<1, 64>>>();
  CHECK(cudaDeviceSynchronize());
  const bool ok = total == 2016;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
