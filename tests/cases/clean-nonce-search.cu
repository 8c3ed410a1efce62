// Every thread searches until a volatile flag says that some thread has found a nonce.
// expect: clean
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__device__ volatile int found;
__managed__ unsigned winner;

__host__ __device__ bool is_solution(unsigned nonce) {
  for (int i = 0; i < 3; i++) nonce = (nonce ^ nonce >> 15) * 2246822519u + 7;
  return nonce >> 16 == 0;
}

__global__ void search() {
  for (unsigned nonce = blockIdx.x * blockDim.x + threadIdx.x; !found; nonce += gridDim.x * blockDim.x) {
    if (!is_solution(nonce)) continue;
    atomicExch(&winner, nonce);
    found = 1;
  }
}

int main() {
  search<<<4, 64>>>();
  CHECK(cudaDeviceSynchronize());
  const bool ok = is_solution(winner);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
