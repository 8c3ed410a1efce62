// Guards a running total with a lock made of atomicCAS and atomicExch alone, which orders nothing but the lock word.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__device__ int mutex;
__managed__ long long total;

__device__ void order_memory() {
#ifdef FIXED
  __threadfence();
#endif
}

__global__ void add_block_numbers() {
  if (threadIdx.x) return;
  while (atomicCAS(&mutex, 0, 1)) {}
  order_memory();
  total += blockIdx.x + 1;  // <- here
  order_memory();
  atomicExch(&mutex, 0);
}

int main() {
  add_block_numbers<<<8, 32>>>();
  CHECK(cudaDeviceSynchronize());
  const bool ok = total == 36;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
