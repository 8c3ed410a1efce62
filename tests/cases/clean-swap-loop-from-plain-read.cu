// An atomic product, built as such operations usually are: a plain read, then compare-and-swap until it holds.
// expect: clean
#include <cstdio>

__device__ float product = 1;

__device__ void multiply(float *target, float factor)
{
    int *word = (int *)target, seen = *word, expected;
    do {
        expected = seen;
        seen = atomicCAS(word, expected, __float_as_int(__int_as_float(expected) * factor));
    } while (seen != expected);
}

__global__ void accumulate() { multiply(&product, threadIdx.x % 16 ? 1.0f : 2.0f); }

int main()
{
    float result = 0;
    accumulate<<<4, 64>>>();
    cudaMemcpyFromSymbol(&result, product, sizeof result);
    puts(result == 65536 ? "ok" : "wrong");
    return result != 65536;
}
