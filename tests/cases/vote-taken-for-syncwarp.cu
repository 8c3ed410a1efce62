// Lanes exchange values through shared memory with only a vote between the store and the load, and a vote orders no memory.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int out[32];

__global__ void swap_neighbours() {
  __shared__ int slot[32];
  slot[threadIdx.x] = threadIdx.x + 1;  // <- here
  const int odd_lanes = __popc(__ballot_sync(0xffffffff, threadIdx.x % 2));
#ifdef FIXED
  __syncwarp();
#endif
  out[threadIdx.x] = slot[threadIdx.x ^ 1] + odd_lanes;  // <- here
}

int main() {
  swap_neighbours<<<1, 32>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 32; i++) ok &= out[i] == (i ^ 1) + 17;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
