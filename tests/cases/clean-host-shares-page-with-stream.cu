// While a stream owns half of a page, the host loops over the other half, reads and writes a file there, and reads what the stream only reads.
// expect: clean
#include <cstdio>
#include <cstdlib>
#include <unistd.h>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void negate(const int *in, int *out) { out[threadIdx.x] = -in[threadIdx.x]; }

int main() {
  const int n = 256;
  int *in, *page, ends[2];
  CHECK(cudaMallocHost(&in, n * sizeof(int)));
  CHECK(cudaMallocHost(&page, 2 * n * sizeof(int)));
  for (int i = 0; i < n; i++) in[i] = i;
  int *own = page + n;
  bool good = pipe(ends) == 0;

  negate<<<1, n>>>(in, page);
  for (int i = 0; i < n; i++) own[i] = in[i];
  good &= write(ends[1], own, 64) == 64 && read(ends[0], own + 16, 64) == 64;
  for (int i = 0; i < 1000000; i++) ((volatile int *)own)[0]++;
  CHECK(cudaDeviceSynchronize());
  good &= write(ends[1], page, 64) == 64 && page[5] == -5 && own[21] == 5 && own[0] == 1000000;
  puts(good ? "ok" : "wrong");
  return !good;
}
