// Two asynchronous copies are in flight, and the wait leaves the newer one pending although both are read.
// expect: data-race
#include <cuda_pipeline.h>
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int a[64], b[64], sum[64];

__global__ void add_staged() {
  __shared__ int left[64], right[64];
  const int t = threadIdx.x;
  __pipeline_memcpy_async(&left[t], &a[t], sizeof(int));
  __pipeline_commit();
  __pipeline_memcpy_async(&right[t], &b[t], sizeof(int));  // <- here
  __pipeline_commit();
#ifdef FIXED
  __pipeline_wait_prior(0);
#else
  __pipeline_wait_prior(1);
#endif
  sum[t] = left[t] + right[t];  // <- here
}

int main() {
  for (int i = 0; i < 64; i++) a[i] = i, b[i] = 2 * i + 1;
  add_staged<<<1, 64>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 64; i++) ok &= sum[i] == 3 * i + 1;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
