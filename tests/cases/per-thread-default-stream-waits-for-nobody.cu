// Counts on the default stream to wait for the others, in a program built with per-thread default streams.
// expect: stream-race
// nvcc: --default-stream per-thread
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void fill(double *out) {
  out[threadIdx.x] = 0.5;  // <- here
}

int main() {
  double *device, got[32];
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMalloc(&device, sizeof got));
  fill<<<1, 32, 0, stream>>>(device);
#ifdef FIXED
  CHECK(cudaStreamSynchronize(stream));
#endif
  CHECK(cudaMemcpy(got, device, sizeof got, cudaMemcpyDeviceToHost));  // <- here
  bool good = got[31] == 0.5;
  puts(good ? "ok" : "wrong");
  return !good;
}
