// Each thread clears one shared bin, but there are more bins than threads.
// expect: uninitialized-read
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

constexpr int BINS = 256;
__managed__ int histogram[BINS];

__global__ void tally() {
  __shared__ int bins[BINS];
#ifdef FIXED
  for (int i = threadIdx.x; i < BINS; i += blockDim.x) bins[i] = 0;
#else
  bins[threadIdx.x] = 0;
#endif
  __syncthreads();
  atomicAdd(&bins[2 * threadIdx.x], 1);  // <- here
  __syncthreads();
  histogram[2 * threadIdx.x] = bins[2 * threadIdx.x];
}

int main() {
  tally<<<1, BINS / 2>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < BINS; i++) ok &= histogram[i] == (i % 2 == 0);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
