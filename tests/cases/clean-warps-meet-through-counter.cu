// Each warp of the grid arrives at a hand-made barrier by itself, so it waits for warps of its own block too.
// expect: clean
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

constexpr int WARPS = 12;
__device__ int arrived, posted[WARPS];
__managed__ int received[WARPS];

__global__ void exchange() {
  if (threadIdx.x % 32) return;
  const int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  posted[warp] = warp + 1;
  __threadfence();
  atomicAdd(&arrived, 1);
  while (*(volatile int *)&arrived < WARPS) {}
  __threadfence();
  received[warp] = posted[WARPS - 1 - warp];
}

int main() {
  exchange<<<WARPS / 4, 128>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < WARPS; i++) ok &= received[i] == WARPS - i;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
