// Shifts 16-bit samples down by one in place, so a thread overwrites the sample that its neighbour has yet to read.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ short samples[129];

__global__ void drop_first() {
  const short next = samples[threadIdx.x + 1];  // <- here
#ifdef FIXED
  __syncthreads();
#endif
  samples[threadIdx.x] = next;  // <- here
}

int main() {
  for (int i = 0; i < 129; i++) samples[i] = i;
  drop_first<<<1, 128>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 128; i++) ok &= samples[i] == i + 1;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
