// A debug build tests a member of a node from device malloc that nothing set.
// expect: uninitialized-read
// nvcc: -G
#include <cstdio>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { puts(cudaGetErrorName(e)); return 1; } } while (0)

struct Node { int value; bool is_hidden; };
__managed__ int shown;

__global__ void show(int value) {
  Node *node = static_cast<Node *>(malloc(sizeof(Node)));
  node->value = value;
#ifdef FIXED
  node->is_hidden = false;
#endif
  if (!node->is_hidden)  // <- here
    shown = node->value;
  free(node);
}

int main() {
  show<<<1, 1>>>(42);
  CHECK(cudaDeviceSynchronize());
  const bool ok = shown == 42;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
