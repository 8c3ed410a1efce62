// A thread that finds its key already stored returns without releasing the table's lock.
// expect: deadlock
// hardware: skip
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__device__ int mutex, keys[8];
__managed__ int stored;

__device__ void lock() {
  while (atomicCAS(&mutex, 0, 1)) {}  // <- here
  __threadfence();
}

__device__ void unlock() {
  __threadfence();
  atomicExch(&mutex, 0);
}

__global__ void insert() {
  const int key = blockIdx.x % 2 + 1;
  lock();
  for (int i = 0; i < stored; i++) {
    if (keys[i] != key) continue;
#ifdef FIXED
    unlock();
#endif
    return;
  }
  keys[stored++] = key;
  unlock();
}

int main() {
  insert<<<6, 1>>>();
  CHECK(cudaDeviceSynchronize());
  const bool ok = stored == 2;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
