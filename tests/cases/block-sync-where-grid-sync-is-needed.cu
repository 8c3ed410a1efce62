// A cooperative kernel reads what other blocks wrote after synchronizing only its own block.
// expect: data-race
#include <cooperative_groups.h>
#include <cstdio>
namespace cg = cooperative_groups;
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

constexpr int N = 256;
__device__ int squares[N];
__managed__ int mirrored[N];

__global__ void mirror_squares() {
  const cg::grid_group grid = cg::this_grid();
  const int i = grid.thread_rank();
  squares[i] = i * i + 1;  // <- here
#ifdef FIXED
  grid.sync();
#else
  cg::this_thread_block().sync();
#endif
  mirrored[i] = squares[N - 1 - i];  // <- here
}

int main() {
  CHECK(cudaLaunchCooperativeKernel((void *)mirror_squares, 4, N / 4, nullptr));
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < N; i++) ok &= mirrored[N - 1 - i] == i * i + 1;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
