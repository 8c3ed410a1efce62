// Frees a temporary in the stream that made it, while a second stream may still be reading it.
// expect: stream-race
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void total(const int *values, int *sum) {
  atomicAdd(sum, values[threadIdx.x] & 1);  // <- here
}

int main() {
  const int n = 256;
  int *values, *sum, got;
  cudaStream_t owner, reader;
  cudaEvent_t event;
  CHECK(cudaStreamCreate(&owner));
  CHECK(cudaStreamCreate(&reader));
  CHECK(cudaEventCreate(&event));
  CHECK(cudaMalloc(&sum, sizeof(int)));
  CHECK(cudaMemset(sum, 0, sizeof(int)));
  CHECK(cudaMallocAsync(&values, n * sizeof(int), owner));
  CHECK(cudaMemsetAsync(values, 1, n * sizeof(int), owner));
  CHECK(cudaEventRecord(event, owner));
  CHECK(cudaStreamWaitEvent(reader, event));
  total<<<1, n, 0, reader>>>(values, sum);
#ifdef FIXED
  CHECK(cudaEventRecord(event, reader));
  CHECK(cudaStreamWaitEvent(owner, event));
#endif
  CHECK(cudaFreeAsync(values, owner));  // <- here
  CHECK(cudaMemcpy(&got, sum, sizeof got, cudaMemcpyDeviceToHost));
  bool good = got == n;
  puts(good ? "ok" : "wrong");
  return !good;
}
