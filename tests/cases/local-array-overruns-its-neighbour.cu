// Keeps each point's nearest distances and their ids in two local arrays, but inserts one entry too many, into the next array.
// expect: out-of-bounds
#include <cstdio>

constexpr int K = 4;

__global__ void nearest(const int *distances, int count, int *best)
{
    int kept[K], ids[K], used = 0;
    for (int i = 0; i < count; i++) {
#ifdef FIXED
        if (used == K)
#else
        if (used > K)
#endif
            break;
        kept[used] = distances[i]; // <- here
        ids[used++ % K] = i;
    }
    *best = kept[count % K] + ids[count % K];
}

int main()
{
    int *data, best = 0;
    cudaMalloc(&data, 10 * sizeof(int));
    cudaMemset(data, 0, 10 * sizeof(int));
    nearest<<<1, 1>>>(data, 9, data + 9);
    cudaMemcpy(&best, data + 9, sizeof best, cudaMemcpyDeviceToHost);
    cudaFree(data);
    puts(best == 1 ? "ok" : "wrong");
    return best != 1;
}
