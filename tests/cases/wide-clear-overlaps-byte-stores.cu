// Some threads clear a shared line with 16-byte stores while others already write single characters into it.
// expect: data-race
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

__managed__ char text[256];

__global__ void draw_ticks(int spacing) {
  __shared__ uint4 line[16];
  char *characters = reinterpret_cast<char *>(line);
  const int t = threadIdx.x;
  if (t < 16) line[t] = make_uint4(0x2e2e2e2e, 0x2e2e2e2e, 0x2e2e2e2e, 0x2e2e2e2e);  // <- here
#ifdef FIXED
  __syncthreads();
#endif
  if (t >= 32 && t % spacing == 3) characters[t] = '|';  // <- here
  __syncthreads();
  text[t] = characters[t];
}

int main() {
  draw_ticks<<<1, 256>>>(10);
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int i = 0; i < 256; i++) ok &= text[i] == (i >= 32 && i % 10 == 3 ? '|' : '.');
  puts(ok ? "ok" : "wrong");
  return !ok;
}
