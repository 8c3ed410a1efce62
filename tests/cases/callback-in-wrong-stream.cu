// Checks a download from a host function that is queued in a different stream.
// expect: stream-race
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

static bool good;

static void inspect(void *data) {
  good = *static_cast<unsigned char *>(data) == 9;  // <- here
}

int main() {
  unsigned char *device, *host;
  cudaStream_t transfer, notify;
  CHECK(cudaStreamCreate(&transfer));
  CHECK(cudaStreamCreate(&notify));
  CHECK(cudaMalloc(&device, 8192));
  CHECK(cudaMallocHost(&host, 8192));
  CHECK(cudaMemsetAsync(device, 9, 8192, transfer));
  CHECK(cudaMemcpyAsync(host, device, 8192, cudaMemcpyDeviceToHost, transfer));  // <- here
#ifdef FIXED
  notify = transfer;
#endif
  CHECK(cudaLaunchHostFunc(notify, inspect, host));
  CHECK(cudaDeviceSynchronize());
  puts(good ? "ok" : "wrong");
  return !good;
}
