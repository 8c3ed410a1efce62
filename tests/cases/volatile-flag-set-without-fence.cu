// One warp fills a shared record and raises a volatile flag for another warp, with no fence between the two stores.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ float area;

__global__ void measure(float width, float height) {
  __shared__ float2 size;
  __shared__ volatile int filled;
  if (threadIdx.x == 0) filled = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    size = make_float2(width, height);  // <- here
#ifdef FIXED
    __threadfence_block();
#endif
    filled = 1;
  } else if (threadIdx.x == 0) {
    while (!filled) {}
    __threadfence_block();
    area = size.x * size.y;  // <- here
  }
}

int main() {
  measure<<<1, 64>>>(6, 7);
  CHECK(cudaDeviceSynchronize());
  const bool ok = area == 42;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
