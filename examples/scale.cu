// Doubles 1000 numbers. It has a bug that a GPU lets pass in silence: try `cuwhy examples/scale.cu`.

#include <cstdio>
#include <vector>

__global__ void scale(float *out, const float *in, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 2 * in[i % n];
}

int main()
{
    const int n = 1000;
    std::vector<float> numbers(n, 21);
    float *d_in, *d_out;
    cudaMalloc(&d_in, n * sizeof(float));
    cudaMalloc(&d_out, n * sizeof(float));
    cudaMemcpy(d_in, numbers.data(), n * sizeof(float), cudaMemcpyHostToDevice);

    int blocks = (n + 255) / 256;
    scale<<<blocks, 256>>>(d_out, d_in, n);

    cudaMemcpy(numbers.data(), d_out, n * sizeof(float), cudaMemcpyDeviceToHost);
    printf("the last number is %g\n", numbers.back());
    cudaFree(d_in);
    cudaFree(d_out);
}
