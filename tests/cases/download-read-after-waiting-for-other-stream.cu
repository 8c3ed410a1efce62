// Downloads two results to one page of pinned memory from two streams, and reads both after waiting for only one.
// expect: stream-race
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void square(int *value, int x) { *value = x * x; }

int main() {
  int *device, *host;
  cudaStream_t streams[2];
  CHECK(cudaMalloc(&device, 2 * sizeof(int)));
  CHECK(cudaMallocHost(&host, 2 * sizeof(int)));
  for (int s = 0; s < 2; s++) {
    CHECK(cudaStreamCreate(&streams[s]));
    square<<<1, 1, 0, streams[s]>>>(device + s, s + 3);
    CHECK(cudaMemcpyAsync(host + s, device + s, sizeof(int), cudaMemcpyDeviceToHost, streams[s]));  // <- here
  }
  CHECK(cudaStreamSynchronize(streams[0]));
  bool good = host[0] == 9;
#ifdef FIXED
  CHECK(cudaStreamSynchronize(streams[1]));
#endif
  good &= host[1] == 16;  // <- here
  puts(good ? "ok" : "wrong");
  return !good;
}
