// Uploads chunks through one pinned buffer, and refills it while the previous upload may still be reading it.
// expect: stream-race
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

int main() {
  const int chunk = 3000, chunks = 4;
  int *staging, *all;
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMallocHost(&staging, chunk * sizeof(int)));
  CHECK(cudaMalloc(&all, chunks * chunk * sizeof(int)));
  for (int c = 0; c < chunks; c++) {
    for (int i = 0; i < chunk; i++) staging[i] = c;  // <- here
    CHECK(cudaMemcpyAsync(all + c * chunk, staging, chunk * sizeof(int), cudaMemcpyHostToDevice, stream));  // <- here
#ifdef FIXED
    CHECK(cudaStreamSynchronize(stream));
#endif
  }
  int first;
  CHECK(cudaMemcpy(&first, all, sizeof first, cudaMemcpyDeviceToHost));
  bool good = first == 0;
  puts(good ? "ok" : "wrong");
  return !good;
}
