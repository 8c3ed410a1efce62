// The kernel that fills an index table has its grid rounded down, and the next kernel follows the missing entries.
// expect: uninitialized-read
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

constexpr int N = 100;
__managed__ int source[N], gathered[N];

__global__ void fill_indices(int *indices) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < N) indices[i] = N - 1 - i;
}

__global__ void gather(const int *indices) {
  const int from = indices[threadIdx.x];  // <- here
  gathered[threadIdx.x] = source[from];
}

int main() {
  int *indices;
  CHECK(cudaMalloc(&indices, N * sizeof(int)));
  for (int i = 0; i < N; i++) source[i] = i;
#ifdef FIXED
  fill_indices<<<(N + 31) / 32, 32>>>(indices);
#else
  fill_indices<<<N / 32, 32>>>(indices);
#endif
  gather<<<1, N>>>(indices);
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < N; i++) ok &= gathered[i] == N - 1 - i;
  CHECK(cudaFree(indices));
  puts(ok ? "ok" : "wrong");
  return !ok;
}
