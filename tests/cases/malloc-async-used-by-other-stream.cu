// Allocates in one stream and fills the buffer from another, which does not wait for the allocation.
// expect: stream-race
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void fill(short *out) {
  out[threadIdx.x] = 7;  // <- here
}

int main() {
  short *buffer, got;
  cudaStream_t allocating, working;
  CHECK(cudaStreamCreate(&allocating));
  CHECK(cudaStreamCreate(&working));
  CHECK(cudaMallocAsync(&buffer, 100 * sizeof(short), allocating));  // <- here
#ifdef FIXED
  CHECK(cudaStreamSynchronize(allocating));
#endif
  fill<<<1, 100, 0, working>>>(buffer);
  CHECK(cudaMemcpy(&got, buffer + 99, sizeof got, cudaMemcpyDeviceToHost));
  bool good = got == 7;
  puts(good ? "ok" : "wrong");
  return !good;
}
