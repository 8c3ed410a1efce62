// Tiles exchange data behind their own sync, and the lanes inside a branch reduce and reserve space as a coalesced group.
// expect: clean
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdio>
namespace cg = cooperative_groups;
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ int mirrored[128], tile_sums[2], chosen_total, queue[128], tail;

__global__ void use_groups() {
  __shared__ int slot[128];
  const auto block = cg::this_thread_block();
  const auto small = cg::tiled_partition<8>(block);
  const auto large = cg::tiled_partition<64>(block);
  const int t = block.thread_rank();
  // Each tile goes round a different number of times.
  for (int round = 0; round <= small.meta_group_rank() % 3; round++) {
    slot[t] = t + round;
    small.sync();
    mirrored[t] = slot[t ^ 7] - round;
    small.sync();
  }
  const int sum = cg::reduce(large, t, cg::plus<int>());
  if (large.thread_rank() == 0) tile_sums[large.meta_group_rank()] = sum;
  if (t % 3 == 1) {
    const auto active = cg::coalesced_threads();
    const int part = cg::reduce(active, t, cg::plus<int>());
    int start;
    if (active.thread_rank() == 0) {
      atomicAdd(&chosen_total, part);
      start = atomicAdd(&tail, active.size());
    }
    queue[active.shfl(start, 0) + active.thread_rank()] = t;
  }
}

int main() {
  use_groups<<<1, 128>>>();
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 128; i++) ok &= mirrored[i] == (i ^ 7) && (i >= tail || queue[i] % 3 == 1);
  ok &= tile_sums[0] == 2016 && tile_sums[1] == 6112 && tail == 43 && chosen_total == 2752;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
