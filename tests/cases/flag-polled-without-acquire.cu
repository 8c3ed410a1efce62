// A message is published with a release store, but its reader polls the flag with relaxed loads.
// expect: data-race
#include <cuda/atomic>
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

#ifdef FIXED
constexpr auto kPollOrder = cuda::memory_order_acquire;
#else
constexpr auto kPollOrder = cuda::memory_order_relaxed;
#endif
using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;

__device__ int message, ready;
__managed__ int received;

__global__ void hand_over(int value) {
  if (blockIdx.x == 0) {
    message = value;  // <- here
    Flag(ready).store(1, cuda::memory_order_release);
  } else {
    while (!Flag(ready).load(kPollOrder)) {}
    received = message;  // <- here
  }
}

int main() {
  hand_over<<<2, 1>>>(42);
  CHECK(cudaDeviceSynchronize());
  const bool ok = received == 42;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
