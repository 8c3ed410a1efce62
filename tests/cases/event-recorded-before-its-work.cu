// Records the event ahead of the kernel that it is meant to stand for, so the download waits for nothing.
// expect: stream-race
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void ramp(float *out) {
  out[threadIdx.x] = threadIdx.x;  // <- here
}

int main() {
  const int n = 256;
  float *device, *host;
  cudaStream_t compute, transfer;
  cudaEvent_t done;
  CHECK(cudaStreamCreate(&compute));
  CHECK(cudaStreamCreate(&transfer));
  CHECK(cudaEventCreate(&done));
  CHECK(cudaMalloc(&device, n * sizeof(float)));
  CHECK(cudaMallocHost(&host, n * sizeof(float)));
#ifndef FIXED
  CHECK(cudaEventRecord(done, compute));
#endif
  ramp<<<1, n, 0, compute>>>(device);
#ifdef FIXED
  CHECK(cudaEventRecord(done, compute));
#endif
  CHECK(cudaStreamWaitEvent(transfer, done));
  CHECK(cudaMemcpyAsync(host, device, n * sizeof(float), cudaMemcpyDeviceToHost, transfer));  // <- here
  CHECK(cudaDeviceSynchronize());
  bool good = host[n - 1] == n - 1;
  puts(good ? "ok" : "wrong");
  return !good;
}
