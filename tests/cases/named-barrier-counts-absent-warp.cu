// A named barrier is given the size of the whole block, but one warp waits at the block's own barrier instead.
// expect: deadlock|barrier-divergence
// hardware: skip
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int out[96];

__global__ void swap_between_workers() {
  __shared__ int slot[96];
  int value = threadIdx.x;
#ifdef FIXED
  const int workers = 64;
#else
  const int workers = blockDim.x;
#endif
  if (threadIdx.x < 64) {
    slot[threadIdx.x] = value;
    asm volatile("bar.sync 1, %0;" ::"r"(workers) : "memory");  // <- here
    value = slot[threadIdx.x ^ 32];
  }
  __syncthreads();  // <- here
  out[threadIdx.x] = value;
}

int main() {
  swap_between_workers<<<1, 96>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 96; i++) ok &= out[i] == (i < 64 ? i ^ 32 : i);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
