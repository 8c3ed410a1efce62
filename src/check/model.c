#include "check/model.h"

#include <strings.h>

static const struct gpu_model models[] = {
    {
        .name = "h100",
        .product_name = "NVIDIA H100 80GB HBM3",
        .sm = 90,
        .memory_bytes = 80ULL << 30,
        .multiprocessors = 132,
        .max_grid = {2147483647, 65535, 65535},
        .max_block = {1024, 1024, 64},
        .max_block_threads = 1024,
        .default_block_shared_bytes = 48 << 10,
        .max_block_shared_bytes = 227 << 10,
        .reserved_block_shared_bytes = 1 << 10,
        .max_threads = 2048,
        .max_blocks = 32,
        .registers = 64 << 10,
        .shared_bytes = 228 << 10,
    },
};

const struct gpu_model *model_at(size_t index)
{
    return index < COUNT_OF(models) ? &models[index] : NULL;
}

const struct gpu_model *model_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (!strcasecmp(name, models[i].name))
            return &models[i];
    return NULL;
}
