// Publishes a message to another block behind __threadfence_block, which orders nothing outside its own block.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__device__ int message, ready;
__managed__ int received;

__global__ void hand_over(int value) {
  if (blockIdx.x == 0) {
    message = value;  // <- here
#ifdef FIXED
    __threadfence();
#else
    __threadfence_block();
#endif
    atomicExch(&ready, 1);
  } else {
    while (!atomicAdd(&ready, 0)) {}
    __threadfence();
    received = message;  // <- here
  }
}

int main() {
  hand_over<<<2, 1>>>(42);
  CHECK(cudaDeviceSynchronize());
  const bool ok = received == 42;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
