// A debug build relaxes a rod in place, so each block reads cells that its neighbours are replacing.
// expect: data-race
// nvcc: -G
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

constexpr int N = 8;
__managed__ float rod[N + 2], next[N + 2];

__device__ float mean(const float *cells, int i) {
  return (cells[i - 1] + cells[i + 1]) / 2;  // <- here
}

__global__ void relax(const float *from, float *to) {
  const int i = blockIdx.x + 1;
  to[i] = mean(from, i);  // <- here
}

int main() {
  for (int i = 0; i < N + 2; i++) rod[i] = i * i;
#ifdef FIXED
  float *result = next;
#else
  float *result = rod;
#endif
  relax<<<N, 1>>>(rod, result);
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < N; i++) ok &= result[i + 1] == (i + 1) * (i + 1) + 1;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
