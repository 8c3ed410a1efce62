// Blocks take turns through a counter, but they count turns from one while the counter starts at zero.
// expect: deadlock
// hardware: skip
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__device__ int turn;
__managed__ int order[4];

__global__ void take_turns() {
#ifdef FIXED
  const int mine = blockIdx.x;
#else
  const int mine = blockIdx.x + 1;
#endif
  while (*(volatile int *)&turn != mine) __nanosleep(100);  // <- here
  order[blockIdx.x] = atomicAdd(&turn, 1);
}

int main() {
  take_turns<<<4, 1>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 4; i++) ok &= order[i] == i;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
