// Many threads raise one flag to the same value, and neighbours write adjacent bytes and halves of one word.
// expect: clean
// warnings: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int changed;
__managed__ unsigned char bytes[384];
__managed__ short halves[384];

__global__ void fill() {
  __shared__ unsigned char letters[3];
  __shared__ bool any;
  // Neighbouring elements belong to different blocks.
  const int i = threadIdx.x * gridDim.x + blockIdx.x;
  if (threadIdx.x % 33 == 0 && threadIdx.x < 99) letters[threadIdx.x / 33] = 'a' + threadIdx.x / 33;
  any = true;
  __syncthreads();
  bytes[i] = letters[i % 3];
  halves[i] = i;
  if (any) changed = 1;
}

int main() {
  fill<<<3, 128>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 384; i++) ok &= changed == 1 && bytes[i] == 'a' + i % 3 && halves[i] == i;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
