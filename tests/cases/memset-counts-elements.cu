// Clears a histogram with a size in elements instead of bytes, so three quarters of the bins start undefined.
// expect: uninitialized-read
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__global__ void tally(unsigned *bins, int count) {
  atomicAdd(&bins[threadIdx.x % count], 1);  // <- here
}

int main() {
  constexpr int count = 64;
  unsigned *bins, result[count];
  CHECK(cudaMalloc(&bins, sizeof result));
#ifdef FIXED
  CHECK(cudaMemset(bins, 0, count * sizeof(unsigned)));
#else
  CHECK(cudaMemset(bins, 0, count));
#endif
  tally<<<1, 256>>>(bins, count);
  CHECK(cudaMemcpy(result, bins, sizeof result, cudaMemcpyDeviceToHost));
  CHECK(cudaFree(bins));
  bool ok = true;
  for (int i = 0; i < count; i++) ok &= result[i] == 4;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
