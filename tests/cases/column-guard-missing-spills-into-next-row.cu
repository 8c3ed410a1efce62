// Numbers a 30-column image with 32 threads a row and no guard on the column. The spare threads race with the next row's before the last ones overrun.
// expect: out-of-bounds
#include <cstdio>

constexpr int WIDTH = 30, HEIGHT = 8;

__global__ void label(int *image)
{
    int x = threadIdx.x, y = blockIdx.x;
#ifdef FIXED
    if (x >= WIDTH)
        return;
#endif
    image[y * WIDTH + x] = 100 * y + x; // <- here
}

int main()
{
    int *image, second_row = 0;
    cudaMalloc(&image, WIDTH * HEIGHT * sizeof(int));
    label<<<HEIGHT, 32>>>(image);
    cudaMemcpy(&second_row, image + WIDTH, sizeof second_row, cudaMemcpyDeviceToHost);
    cudaFree(image);
    puts(second_row == 100 ? "ok" : "wrong");
    return second_row != 100;
}
