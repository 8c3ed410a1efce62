// A debug build calls a helper that holds a barrier from only the lower half of the block.
// expect: barrier-divergence
// nvcc: -G
// hardware: skip
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int out[128];

__device__ int exchange(int *slots, int value, bool takes_part) {
  if (takes_part) slots[threadIdx.x] = value;
  __syncthreads();  // <- here
  return takes_part ? slots[threadIdx.x ^ 1] : value;
}

__global__ void swap_lower_pairs() {
  __shared__ int slots[128];
  int value = threadIdx.x;
#ifdef FIXED
  value = exchange(slots, value, threadIdx.x < 64);
#else
  if (threadIdx.x < 64) value = exchange(slots, value, true);
#endif
  __syncthreads();  // <- here
  out[threadIdx.x] = value;
}

int main() {
  swap_lower_pairs<<<1, 128>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 128; i++) ok &= out[i] == (i < 64 ? i ^ 1 : i);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
