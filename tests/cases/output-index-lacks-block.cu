// Every block stores its result at the thread's index alone, so they all write the same elements.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ float4 points[128];

__global__ void place_points() {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FIXED
  const int slot = i;
#else
  const int slot = threadIdx.x;
#endif
  points[slot] = make_float4(i, 0, 0, 1);  // <- here
}

int main() {
  place_points<<<4, 32>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 128; i++) ok &= points[i].x == i;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
