// The host reads each result after one of the ways in which it can learn that the work is done.
// expect: clean
#include <cstdio>
#include <cstdlib>
#include <atomic>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void store(int *result, int value) { *result = value; }

__global__ void publish(int *result, int value, volatile int *flag) {
  *result = value;
  __threadfence_system();
  *flag = 1;
}

static void notify(void *flag) { *static_cast<std::atomic<bool> *>(flag) = true; }

int main() {
  int *result, *flag, *spare, *other, word;
  cudaStream_t stream;
  cudaEvent_t event;
  std::atomic<bool> is_notified(false);
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaEventCreate(&event));
  CHECK(cudaMallocHost(&result, sizeof(int)));
  CHECK(cudaMallocHost(&flag, sizeof(int)));
  CHECK(cudaMalloc(&spare, sizeof(int)));
  CHECK(cudaMalloc(&other, sizeof(int)));
  *flag = 0;
  bool good = true;
  for (int way = 0; way < 7; way++) {
    if (way == 0) publish<<<1, 1, 0, stream>>>(result, way, flag);
    else store<<<1, 1, 0, stream>>>(result, way);
    CHECK(cudaEventRecord(event, stream));
    if (way == 0) while (!*(volatile int *)flag) {}
    if (way == 1) while (cudaEventQuery(event) == cudaErrorNotReady) {}
    if (way == 2) while (cudaStreamQuery(stream) == cudaErrorNotReady) {}
    if (way == 3) CHECK(cudaFree(spare));
    if (way == 4) CHECK(cudaMemcpy(other, &way, sizeof way, cudaMemcpyHostToDevice));
    if (way == 5) CHECK(cudaMemcpy(&word, other, sizeof word, cudaMemcpyDeviceToHost));
    if (way == 6) {
      CHECK(cudaLaunchHostFunc(stream, notify, &is_notified));
      while (!is_notified) {}
    }
    good &= *result == way;
  }
  puts(good ? "ok" : "wrong");
  return !good;
}
