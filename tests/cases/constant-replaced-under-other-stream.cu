// Sets a __constant__ coefficient for each stream's kernel, but all streams share the one variable.
// expect: stream-race
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__constant__ float gain;

__global__ void amplify(float *out) {
  out[threadIdx.x] = gain * threadIdx.x;  // <- here
}

int main() {
  const float gains[] = {2, 3};
  float *out, got[64];
  cudaStream_t streams[2];
  CHECK(cudaMalloc(&out, sizeof got));
  for (int s = 0; s < 2; s++) {
    CHECK(cudaStreamCreate(&streams[s]));
    CHECK(cudaMemcpyToSymbolAsync(gain, &gains[s], sizeof(float), 0, cudaMemcpyHostToDevice, streams[s]));  // <- here
    amplify<<<1, 32, 0, streams[s]>>>(out + 32 * s);
#ifdef FIXED
    CHECK(cudaStreamSynchronize(streams[s]));
#endif
  }
  CHECK(cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost));
  bool good = got[1] == 2 && got[33] == 3;
  puts(good ? "ok" : "wrong");
  return !good;
}
