// Gives each stream its own input and output but the same scratch buffer.
// expect: stream-race
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void spread(int *scratch, int seed) {
  scratch[threadIdx.x] = seed + threadIdx.x;  // <- here
}

__global__ void gather(const int *scratch, int *total) {
  atomicAdd(total, scratch[threadIdx.x]);  // <- here
}

int main() {
  const int n = 128, count = 3;
  int *scratch, *totals, got[count];
  CHECK(cudaMalloc(&scratch, count * n * sizeof(int)));
  CHECK(cudaMalloc(&totals, sizeof got));
  CHECK(cudaMemset(totals, 0, sizeof got));
  for (int s = 0; s < count; s++) {
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    int *own = scratch;
#ifdef FIXED
    own += s * n;
#endif
    spread<<<1, n, 0, stream>>>(own, s);
    gather<<<1, n, 0, stream>>>(own, totals + s);
    CHECK(cudaStreamDestroy(stream));
  }
  CHECK(cudaMemcpy(got, totals, sizeof got, cudaMemcpyDeviceToHost));
  bool good = got[0] == n * (n - 1) / 2 && got[2] == got[0] + 2 * n;
  puts(good ? "ok" : "wrong");
  return !good;
}
