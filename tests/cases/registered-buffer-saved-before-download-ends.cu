// Writes a registered buffer to a file straight after queueing its download.
// expect: stream-race
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

int main() {
  const size_t bytes = 1 << 16;
  char *device, *host = static_cast<char *>(aligned_alloc(4096, bytes));
  FILE *file = tmpfile();
  CHECK(cudaHostRegister(host, bytes, cudaHostRegisterDefault));
  CHECK(cudaMalloc(&device, bytes));
  CHECK(cudaMemsetAsync(device, 'x', bytes));
  CHECK(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost));  // <- here
#ifdef FIXED
  CHECK(cudaStreamSynchronize(0));
#endif
  bool good = fwrite(host, 1, bytes, file) == bytes;  // <- here
  CHECK(cudaHostUnregister(host));
  puts(good ? "ok" : "wrong");
  return !good;
}
