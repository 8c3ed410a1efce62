// Splits a cuda::barrier into arrive and wait, and reads a neighbour's slot in the gap between them.
// expect: data-race
#include <cuda/barrier>
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

#pragma nv_diag_suppress static_var_with_dynamic_init
__managed__ int rotated[128];

__global__ void rotate() {
  __shared__ int slot[128];
  __shared__ cuda::barrier<cuda::thread_scope_block> stored;
  if (threadIdx.x == 0) init(&stored, blockDim.x);
  __syncthreads();
  slot[threadIdx.x] = threadIdx.x + 1;  // <- here
  auto token = stored.arrive();
#ifdef FIXED
  stored.wait(cuda::std::move(token));
#endif
  rotated[threadIdx.x] = slot[(threadIdx.x + 64) % 128];  // <- here
#ifndef FIXED
  stored.wait(cuda::std::move(token));
#endif
}

int main() {
  rotate<<<1, 128>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 128; i++) ok &= rotated[i] == (i + 64) % 128 + 1;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
