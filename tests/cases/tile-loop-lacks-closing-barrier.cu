// A tiled sum of doubles has a barrier after each load but none after each use, so the next tile overwrites the one being read.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

constexpr int TILE = 64, TILES = 4;
__managed__ double mass[TILE * TILES], total[TILE];

__global__ void sum_masses(int tiles) {
  __shared__ double tile[TILE];
  double sum = 0;
  for (int k = 0; k < tiles; k++) {
    tile[threadIdx.x] = mass[k * TILE + threadIdx.x];  // <- here
    __syncthreads();
    for (int j = 0; j < TILE; j++) sum += tile[j];  // <- here
#ifdef FIXED
    __syncthreads();
#endif
  }
  total[threadIdx.x] = sum;
}

int main() {
  for (int i = 0; i < TILE * TILES; i++) mass[i] = i;
  sum_masses<<<1, TILE>>>(TILES);
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < TILE; i++) ok &= total[i] == 255 * 128;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
