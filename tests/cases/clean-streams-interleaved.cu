// Streams use alternate bytes, columns and rows of one buffer, read one table, and add to one counter.
// expect: clean
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void markEveryOther(char *bytes, int parity, const char *table, int *count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  bytes[2 * i + parity] = table[parity];
  atomicAdd(count, 1);
}

int main() {
  const int n = 20480, width = 100, rows = 300;
  static char got[2 * n];
  char *bytes, *table, *image;
  int *count, counted;
  cudaStream_t streams[2];
  CHECK(cudaMalloc(&bytes, 2 * n));
  CHECK(cudaMalloc(&table, 2));
  CHECK(cudaMalloc(&image, width * rows));
  CHECK(cudaMalloc(&count, sizeof(int)));
  CHECK(cudaMemcpy(table, "ab", 2, cudaMemcpyHostToDevice));
  CHECK(cudaMemset(count, 0, sizeof(int)));
  for (int s = 0; s < 2; s++) {
    CHECK(cudaStreamCreate(&streams[s]));
    markEveryOther<<<n / 256, 256, 0, streams[s]>>>(bytes, s, table, count);
    CHECK(cudaMemset2DAsync(image + 33 * s, width, s, s ? width - 33 : 33, rows, streams[s]));
  }
  CHECK(cudaMemcpy(got, bytes, 2 * n, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpy(&counted, count, sizeof counted, cudaMemcpyDeviceToHost));
  bool good = got[0] == 'a' && got[2 * n - 1] == 'b' && counted == 2 * n;
  puts(good ? "ok" : "wrong");
  return !good;
}
