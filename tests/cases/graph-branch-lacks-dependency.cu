// Captures a fork whose second branch reads what the first one writes after the fork.
// expect: stream-race
#include <cstdio>
#include <cstdlib>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); exit(1); } } while (0)

__global__ void produce(int *values) {
  values[threadIdx.x] = 5;  // <- here
}

__global__ void consume(const int *values, int *doubled) {
  doubled[threadIdx.x] = 2 * values[threadIdx.x];  // <- here
}

int main() {
  const int n = 64;
  int *values, *doubled, got;
  cudaStream_t trunk, branch;
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CHECK(cudaMalloc(&values, n * sizeof(int)));
  CHECK(cudaMalloc(&doubled, n * sizeof(int)));
  CHECK(cudaStreamCreate(&trunk));
  CHECK(cudaStreamCreate(&branch));
  CHECK(cudaEventCreate(&fork));
  CHECK(cudaEventCreate(&join));
  CHECK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
  CHECK(cudaEventRecord(fork, trunk));
  produce<<<1, n, 0, trunk>>>(values);
#ifdef FIXED
  CHECK(cudaEventRecord(fork, trunk));
#endif
  CHECK(cudaStreamWaitEvent(branch, fork));
  consume<<<1, n, 0, branch>>>(values, doubled);
  CHECK(cudaEventRecord(join, branch));
  CHECK(cudaStreamWaitEvent(trunk, join));
  CHECK(cudaStreamEndCapture(trunk, &graph));
  CHECK(cudaGraphInstantiate(&exec, graph));
  CHECK(cudaGraphLaunch(exec, trunk));
  CHECK(cudaGraphLaunch(exec, branch));  // follows the first launch by itself
  CHECK(cudaMemcpy(&got, doubled, sizeof got, cudaMemcpyDeviceToHost));
  bool good = got == 10;
  puts(good ? "ok" : "wrong");
  return !good;
}
