// Counts digits in a local array that was never cleared.
// expect: uninitialized-read
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int sevens[32];

__global__ void count_digits(unsigned number, int digit) {
#ifdef FIXED
  int counts[10] = {};
#else
  int counts[10];
#endif
  for (unsigned rest = number + threadIdx.x * 10000; rest; rest /= 10) counts[rest % 10]++;  // <- here
  sevens[threadIdx.x] = counts[digit];
}

int main() {
  count_digits<<<1, 32>>>(7077, 7);
  CHECK(cudaDeviceSynchronize());
  const bool ok = sevens[0] == 3 && sevens[7] == 4;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
