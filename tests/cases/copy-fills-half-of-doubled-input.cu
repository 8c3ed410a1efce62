// Copies floats' worth of bytes into an array of 64-bit integers, and a kernel then doubles all of them.
// expect: uninitialized-read
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ long long doubled[64];

__global__ void twice(const long long *in) {
  doubled[threadIdx.x] = 2 * in[threadIdx.x];  // <- here
}

int main() {
  long long host[64], *in;
  for (int i = 0; i < 64; i++) host[i] = i;
  CHECK(cudaMalloc(&in, sizeof host));
#ifdef FIXED
  CHECK(cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice));
#else
  CHECK(cudaMemcpy(in, host, 64 * sizeof(float), cudaMemcpyHostToDevice));
#endif
  twice<<<1, 64>>>(in);
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 64; i++) ok &= doubled[i] == 2 * i;
  CHECK(cudaFree(in));
  puts(ok ? "ok" : "wrong");
  return !ok;
}
