// Each thread sets its own bit of a packed bitmap, but eight neighbours read and write back the same byte.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ unsigned bitmap[8];

__global__ void mark_multiples(int step) {
  const int i = threadIdx.x;
  if (i % step) return;
#ifdef FIXED
  atomicOr(&bitmap[i / 32], 1u << i % 32);
#else
  reinterpret_cast<unsigned char *>(bitmap)[i / 8] |= 1 << i % 8;  // <- here
#endif
}

int main() {
  mark_multiples<<<1, 256>>>(2);
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 8; i++) ok &= bitmap[i] == 0x55555555;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
