// Waits that are long but end: on the clock, on another block's long computation, and on a timeout in cycles or in tries.
// expect: clean
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__device__ unsigned result, finished, never;
__managed__ unsigned received, timeouts;

__global__ void pause(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {}
}

__host__ __device__ unsigned scramble(int rounds) {
  unsigned x = 1;
  for (int i = 0; i < rounds; i++) x = (x ^ x >> 7) * 2654435761u + 1;
  return x;
}

__global__ void wait_for_worker(int rounds) {
  if (blockIdx.x == 1) {
    result = scramble(rounds);
    __threadfence();
    atomicExch(&finished, 1);
  } else {
    while (!atomicAdd(&finished, 0)) {}
    __threadfence();
    received = result;
  }
}

__global__ void give_up(long long cycles, int tries) {
  const volatile unsigned *flag = &never;
  const long long start = clock64();
  while (!*flag && clock64() - start < cycles) {}
  timeouts += !*flag;
  while (!*flag && --tries) __nanosleep(20);
  timeouts += !tries;
}

int main() {
  constexpr int rounds = 2000000;
  pause<<<2, 64>>>(50000000);
  wait_for_worker<<<2, 1>>>(rounds);
  give_up<<<1, 1>>>(20000000, 200000);
  CHECK(cudaDeviceSynchronize());
  const bool ok = received == scramble(rounds) && timeouts == 2;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
