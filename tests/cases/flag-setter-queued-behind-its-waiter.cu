// A kernel spins on a flag whose setter is queued behind it in the same stream.
// expect: deadlock
// hardware: skip
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void await(volatile int *flag) {
  while (!*flag) {}  // <- here
}

__global__ void release(volatile int *flag) { *flag = 1; }

int main() {
  int *flag;
  cudaStream_t waiting, releasing;
  CHECK(cudaStreamCreate(&waiting));
  CHECK(cudaStreamCreate(&releasing));
  CHECK(cudaMalloc(&flag, sizeof(int)));
  release<<<1, 1>>>(flag);  // loads the kernel, which may wait for the device
  CHECK(cudaMemset(flag, 0, sizeof(int)));
#ifndef FIXED
  releasing = waiting;
#endif
  await<<<1, 1, 0, waiting>>>(flag);
  release<<<1, 1, 0, releasing>>>(flag);
  CHECK(cudaDeviceSynchronize());
  puts("ok");
}
