// Thrust and CUB compact in place behind a look-back with no fences, scatter unwanted items to a spare slot, and merge past the end of their input.
// expect: clean
#include <cub/device/device_run_length_encode.cuh>
#include <thrust/execution_policy.h>
#include <thrust/remove.h>
#include <thrust/set_operations.h>
#include <thrust/unique.h>
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

constexpr int N = 20011;
__managed__ int items[N], others[N], results[N], lengths[N], run_count;

struct IsOdd {
  __device__ bool operator()(int x) const { return x % 2; }
};

void count_up(int *values, int repeats) {
  for (int i = 0; i < N; i++) values[i] = i / repeats;
}

int main() {
  count_up(items, 1);
  bool ok = thrust::unique(thrust::device, items, items + N) == items + N;
  ok &= thrust::remove_if(thrust::device, items, items + N, IsOdd()) == items + (N + 1) / 2;
  count_up(others, 3);
  ok &= thrust::set_intersection(thrust::device, items, items + 2501, others, others + 2502, results) == results + 417;

  size_t bytes = 0;
  void *scratch = nullptr;
  CHECK(cub::DeviceRunLengthEncode::NonTrivialRuns(scratch, bytes, others, results, lengths, &run_count, N));
  CHECK(cudaMalloc(&scratch, bytes));
  CHECK(cub::DeviceRunLengthEncode::NonTrivialRuns(scratch, bytes, others, results, lengths, &run_count, N));
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaFree(scratch));
  ok &= run_count == N / 3;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
