// A debug build keeps the unset items of idle lanes in local memory, and hands them to the reduction's operator.
// expect: clean
// nvcc: -G
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

constexpr int N = 5003, RUN = 7;
__managed__ int keys[N], ones[N], unique_keys[N], sums[N];

int main() {
  for (int i = 0; i < N; i++) keys[i] = i / RUN, ones[i] = 1;
  const auto ends = thrust::reduce_by_key(thrust::device, keys, keys + N, ones, unique_keys, sums);
  bool ok = ends.second == sums + N / RUN + 1;
  for (int i = 0; i < N / RUN; i++) ok &= sums[i] == RUN;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
