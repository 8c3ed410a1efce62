// A block-stride loop holds a barrier, and the threads that run out of work first wait at the one after the loop.
// expect: barrier-divergence
// hardware: skip
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int visits, reported;

__global__ void visit(int n) {
#ifdef FIXED
  for (int base = 0; base < n; base += blockDim.x) {
    if (base + threadIdx.x < n) atomicAdd(&visits, 1);
#else
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    atomicAdd(&visits, 1);
#endif
    __syncthreads();  // <- here
  }
  const int idle = __syncthreads_count(threadIdx.x >= n);  // <- here
  if (threadIdx.x == 0) reported = idle + 1;
}

int main() {
  visit<<<1, 128>>>(200);
  CHECK(cudaDeviceSynchronize());
  const bool ok = visits == 200 && reported == 1;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
