// A kernel spins on a flag that is set later: by another stream's kernel, by a copy, and by the host.
// expect: clean
// hardware: skip
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void await(volatile int *flag, const int *data, int *result) {
  while (!*flag) {}
  __threadfence_system();
  *result = *data;
}

__global__ void publish(volatile int *flag, int *data, int value) {
  *data = value;
  __threadfence();
  *flag = 1;
}

int main() {
  int *device, *host;
  cudaStream_t waiting, helping;
  CHECK(cudaStreamCreateWithFlags(&waiting, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&helping, cudaStreamNonBlocking));
  CHECK(cudaMalloc(&device, 4 * sizeof(int)));
  CHECK(cudaMallocHost(&host, 8 * sizeof(int)));
  publish<<<1, 1>>>(device, device + 1, 0);  // loads the kernel, which may wait for the device
  CHECK(cudaMemset(device, 0, 4 * sizeof(int)));
  CHECK(cudaDeviceSynchronize());
  int *results = host, *flag = host + 3, *data = host + 4, *one = host + 5, *twenty = host + 6;
  *flag = 0, *one = 1, *twenty = 20;

  await<<<1, 1, 0, waiting>>>(device, device + 1, results);
  publish<<<1, 1, 0, helping>>>(device, device + 1, 10);
  CHECK(cudaStreamSynchronize(waiting));

  await<<<1, 1, 0, waiting>>>(device + 2, device + 3, results + 1);
  CHECK(cudaMemcpyAsync(device + 3, twenty, sizeof(int), cudaMemcpyHostToDevice, helping));
  CHECK(cudaMemcpyAsync(device + 2, one, sizeof(int), cudaMemcpyHostToDevice, helping));
  CHECK(cudaStreamSynchronize(waiting));

  await<<<1, 1, 0, waiting>>>(flag, data, results + 2);
  bool good = cudaStreamQuery(waiting) == cudaErrorNotReady;
  *data = 30;
  __sync_synchronize();
  *(volatile int *)flag = 1;
  CHECK(cudaDeviceSynchronize());
  good &= results[0] == 10 && results[1] == 20 && results[2] == 30;
  puts(good ? "ok" : "wrong");
  return !good;
}
