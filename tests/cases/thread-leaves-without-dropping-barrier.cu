// Threads with no item return without leaving a cuda::barrier, which unlike __syncthreads goes on counting them.
// expect: deadlock
// hardware: skip
#include <cuda/barrier>
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

#pragma nv_diag_suppress static_var_with_dynamic_init
__managed__ int reversed[64];

__global__ void reverse(int n) {
  __shared__ int slot[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> stored;
  if (threadIdx.x == 0) init(&stored, blockDim.x);
  __syncthreads();
  if (threadIdx.x >= n) {
#ifdef FIXED
    stored.arrive_and_drop();
#endif
    return;
  }
  slot[threadIdx.x] = threadIdx.x;
  stored.arrive_and_wait();  // <- here
  reversed[threadIdx.x] = slot[n - 1 - threadIdx.x];
}

int main() {
  reverse<<<1, 64>>>(50);
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 50; i++) ok &= reversed[i] == 49 - i;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
