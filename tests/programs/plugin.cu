// A shared library with its own runtime, which it calls from a constructor.
static void *buffer;
static const cudaError_t early = cudaMalloc(&buffer, 64);

extern "C" int free_twice()
{
    cudaFree(buffer);
    return early + 10 * cudaFree(buffer); // the second free
}
