// A mask made by a ballot is passed to a vote that every lane calls, the lanes outside the mask included.
// expect: warp-mask
// hardware: skip
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int all_even[32];

__global__ void vote(int n) {
  const bool has_item = threadIdx.x < n;
  const unsigned mask = __ballot_sync(0xffffffff, has_item);
#ifdef FIXED
  if (!has_item) return;
#endif
  all_even[threadIdx.x] = __all_sync(mask, threadIdx.x * n % 2 == 0);  // <- here
}

int main() {
  vote<<<1, 32>>>(10);
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 10; i++) ok &= all_even[i] == 1;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
